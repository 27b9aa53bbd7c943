package cli

import (
	"bufio"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/history"
	"github.com/keepfs/keepfs/cmd/internal/history/search"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/restore"
)

type grepOptions struct {
	period
	ignoreCase, fixed, list, all, json bool
}

// mostLines bounds the lines that are listed of one version.
const mostLines = 10_000

func newGrepCommand(a *app) *cobra.Command {
	options := &grepOptions{}
	command := &cobra.Command{
		Use:     "grep PATTERN [PATH...]",
		GroupID: groupRecover,
		Short:   "Search the kept versions of files",
		Long: `List the lines of deleted and overwritten files that match PATTERN, newest
first. Each begins with its version's number, for 'keepfs show --id' and
'keepfs restore --id'. Today's files are not searched.

PATTERN is a regular expression, much as for 'grep -E'. The exit status is 1
if nothing matches.`,
		Example: `  keepfs grep roundCents
  keepfs grep -i 'api_?key' --since yesterday
  keepfs grep -F 'total(items)' src`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return runGrep(a, options, args[0], args[1:]) },
	}
	options.addTo(command)
	flags := command.Flags()
	flags.BoolVarP(&options.ignoreCase, "ignore-case", "i", false, "match in any letter case")
	flags.BoolVarP(&options.fixed, "fixed-strings", "F", false, "take PATTERN as plain text")
	flags.BoolVarP(&options.list, "files-with-matches", "l", false, "list each version once, without its lines")
	flags.BoolVar(&options.all, "all", false, "search git's folders and generated files too")
	flags.BoolVar(&options.json, "json", false, "print one JSON object a line")
	return command
}

func (o *grepOptions) expression(pattern string) (string, error) {
	if pattern == "" || strings.Contains(pattern, "\n") {
		return "", usagef("PATTERN must be one line, and not empty")
	}
	if o.fixed {
		pattern = regexp.QuoteMeta(pattern)
	}
	if _, err := search.Compile(pattern); err != nil {
		return "", usagef("%v. To search for plain text, add -F", err)
	}
	if o.ignoreCase {
		pattern = "(?i)" + pattern
	}
	return pattern, o.check()
}

func runGrep(a *app, options *grepOptions, pattern string, paths []string) error {
	expression, err := options.expression(pattern)
	if err != nil {
		return err
	}
	query := history.Search{
		Expression: expression, Focus: history.Focus{All: options.all}, Since: options.since.Time, Until: options.until.Time, Lines: mostLines,
	}
	if options.list {
		query.Lines = 1
	}
	var dir string
	err = a.inProject(paths, func(client *project.Client) (err error) {
		dir = client.Dir
		query.Focus.Scope, err = a.recordedScope(client, paths)
		return err
	})
	if err != nil {
		return err
	}
	out, found := bufio.NewWriter(a.stdout), false
	var unread []restore.Problem
	reopen := func(use func(*project.Client) error) error { return project.With(project.OpenAsIs, dir, use) }
	searched, err := query.Run(reopen, func(hits []history.Hit) error {
		for i := range hits {
			hit := &hits[i]
			if hit.Failure != "" {
				unread = append(unread, restore.Problem{Path: hit.Path, Why: fmt.Sprintf("version %d: %s", hit.ID, hit.Failure)})
			}
			if hit.Found() {
				found = true
				a.printHit(out, options, hit)
			}
		}
		return out.Flush()
	})
	switch {
	case err != nil:
		return err
	case len(unread) > 0:
		return partly("not every version could be read", unread)
	case found:
		return nil
	}
	message := "no match in " + text.Count(searched.Versions, "kept version")
	if searched.LeftOut > 0 {
		message += fmt.Sprintf(". To search %d more, in git's folders and generated files, add --all", searched.LeftOut)
	}
	if !options.fixed && strings.Contains(pattern, `\|`) {
		message += `. For "or", write | without a backslash`
	}
	return &exitError{exitFailed, message}
}

type hitJSON struct {
	entryJSON
	Line       string `json:"line"`
	LineNumber int    `json:"line_number,omitzero"`
	Binary     bool   `json:"binary,omitzero"`
}

func (a *app) printHit(out io.Writer, options *grepOptions, hit *history.Hit) {
	lines := hit.Lines
	if hit.Binary {
		lines = []search.Line{{}}
	}
	version := fmt.Sprintf("%d  %s  %s", hit.ID, text.When(hit.Time, time.Now()), text.Escape(hit.Home()))
	for _, line := range lines {
		switch {
		case options.json:
			writeJSON(out, hitJSON{entryAsJSON(&hit.Entry, hit.By), line.Text, line.Number, hit.Binary})
		case options.list:
			fmt.Fprintln(out, version)
		case hit.Binary:
			fmt.Fprintln(out, version+": a binary file that matches")
		default:
			fmt.Fprintf(out, "%s:%d: %s\n", version, line.Number, text.Escape(strings.ReplaceAll(line.Text, "\t", "    ")))
		}
	}
	if hit.More && !options.list {
		fmt.Fprintf(a.stderr, "keepfs: only the first %s of version %d are listed\n", text.Count(mostLines, "matching line"), hit.ID)
	}
}
