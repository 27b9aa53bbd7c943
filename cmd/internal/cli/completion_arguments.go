package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/cmd/internal/describe"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

// addCompletions tells the shell what the arguments and flags of command, and of those under it, can be.
func addCompletions(a *app, command *cobra.Command) {
	folders := cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs)
	words := func(words ...string) cobra.CompletionFunc {
		return cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp|cobra.ShellCompDirectiveKeepOrder)
	}
	times := words("10m", "1h", "yesterday", "1w")
	arguments := map[string]cobra.CompletionFunc{
		"undelete": a.completePaths(isMissing), "restore": a.completePaths(nil), "show": a.completePaths(nil),
		"undo": a.completeEvent, "log": a.completeEvent, "pin": a.completeEvent, "unpin": a.completeEvent,
		"diff": a.completeEventOrPaths, "mount": folders, "unmount": folders,
		"browse": words(), "status": words(), "doctor": words(), "prune": words(), "verify": words(),
	}
	flags := map[string]cobra.CompletionFunc{
		"directory": folders, "to": folders, "also": folders, "allow": folders,
		"at": times, "since": times, "until": times, "older-than": words("1d", "7d", "30d"),
		"event": a.completeEvents, "path": a.completePaths(nil), "id": words(), "limit": words(), "max-size": words(),
		"sandbox": words("auto", "bwrap", "landlock", "off"), "shell": words("bash", "powershell", "cmd"),
		"agent": words("claude", "codex", "gemini", "cursor"),
	}
	var attach func(*cobra.Command)
	attach = func(command *cobra.Command) {
		if complete, ok := arguments[command.Name()]; ok {
			command.ValidArgsFunction = complete
		}
		for name, complete := range flags {
			if command.Flags().Lookup(name) != nil || command.PersistentFlags().Lookup(name) != nil {
				_ = command.RegisterFlagCompletionFunc(name, complete) // fails only for an inherited flag, which has it already
			}
		}
		for _, child := range command.Commands() {
			attach(child)
		}
	}
	attach(command)
}

// completeEvent completes the one argument of a command that takes EVENT.
func (a *app) completeEvent(command *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	return a.completeEvents(command, args, typed)
}

// completeEvents offers the newest events whose numbers begin as typed.
func (a *app) completeEvents(command *cobra.Command, _ []string, typed string) (events []cobra.Completion, _ cobra.ShellCompDirective) {
	const few, lookAt = 20, 2000
	// Outside a project there is only nothing to offer.
	_ = a.inProject(nil, func(client *daemon.Client) error {
		list, err := client.Events(journal.EventQuery{Limit: lookAt})
		for _, event := range list.Events {
			number := strconv.FormatUint(event.ID, 10)
			if len(events) < few && strings.HasPrefix(number, typed) && (event.Pinned || command.Name() != "unpin") {
				what := text.When(event.Time, time.Now()) + " " + describe.Command(&event, 30) + ": " + describe.Effect(&event)
				events = append(events, cobra.CompletionWithDesc(number, what))
			}
		}
		return err
	})
	return events, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

func (a *app) completeEventOrPaths(command *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if !command.Flags().Changed("at") {
		if events, directive := a.completeEvent(command, args, typed); len(events) > 0 {
			return events, directive
		}
	}
	return a.completePaths(nil)(command, args, typed)
}

func isMissing(path string) bool {
	_, err := os.Lstat(path)
	return err != nil
}

// completePaths offers the next name of the recorded paths that wanted, unless nil, accepts.
func (a *app) completePaths(wanted func(absolute string) bool) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
		folder, start := filepath.Split(typed)
		names := a.recordedNames(folder, start, wanted)
		directive := cobra.ShellCompDirectiveNoFileComp
		for i, name := range names {
			if names[i] = folder + name; strings.HasSuffix(name, "/") {
				directive |= cobra.ShellCompDirectiveNoSpace
			}
		}
		return names, directive
	}
}

// recordedNames returns the names in folder that begin with start and lead to a wanted path. Those of folders end in a slash.
func (a *app) recordedNames(folder, start string, wanted func(absolute string) bool) []string {
	const lookAt = 1 << 20
	absolute, err := a.absolute(folder)
	if err != nil {
		return nil
	}
	var prefix string
	var paths []string
	// Outside a project there is only nothing to offer.
	_ = a.inProject([]string{folder}, func(client *daemon.Client) (err error) {
		if relative, inside := relativeTo(client.Dir, physical(absolute)); inside {
			prefix = strings.TrimPrefix(relative+"/", "/")
			paths, err = client.Paths(prefix+start, lookAt)
		}
		return err
	})
	found := map[string]bool{}
	for _, path := range paths {
		rest := path[len(prefix):]
		name := strings.SplitAfterN(rest, "/", 2)[0]
		// Git's lock files are always missing, and no shell takes a control character in a candidate.
		if !found[name] && (name != ".git/" || strings.HasPrefix(start, ".git")) && text.Escape(name) == name &&
			(wanted == nil || wanted(filepath.Join(absolute, rest))) {
			found[name] = true
		}
	}
	var names []string
	for name := range found {
		if !found[name+"/"] {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
