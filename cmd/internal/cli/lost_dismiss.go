package cli

import (
	"errors"
	"fmt"
	"io"

	"github.com/keepfs/keepfs/cmd/internal/losses"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// dismissLosses closes the losses that are named, however old, or else those that lost lists.
func dismissLosses(a *app, client *project.Client, out io.Writer, options *lostOptions, paths []string) error {
	query, err := a.lossQuery(client, paths, options.event, options.since)
	if err == nil {
		query.Scope, err = client.WithJournals(query.Scope)
	}
	if err != nil {
		return err
	}
	named := len(paths) > 0 || options.event != ""
	if !named {
		err = lossesBeyond(client, query.Since, func(b losses.Beyond) error {
			return dismissIn(b.Client, out, options, losses.Query{Events: b.Events(), Since: query.Since}, false)
		})
	}
	return errors.Join(err, dismissIn(client, out, options, query, named))
}

func dismissIn(client *project.Client, out io.Writer, options *lostOptions, query losses.Query, named bool) error {
	since := query.Since
	if named {
		since = options.since.Time
	}
	query.Since = options.since.Time
	whole, err := losses.ReadLosses(client, query)
	if err != nil {
		return err
	}
	dismissed, err := losses.Dismiss(client, whole.Since(since).Versions)
	keepfs := project.KeepfsFor(client.Dir)
	switch {
	case err != nil:
		return err
	case len(dismissed) == 0 && named:
		return fmt.Errorf("there is no such open loss: '%s lost' lists them", keepfs)
	case options.json:
		for _, v := range dismissed {
			writeJSON(out, versionAsJSON(client, v))
		}
		return nil
	case len(dismissed) == 0:
		fmt.Fprintf(out, "No open losses %s %s.\n", project.Where(client.Dir), options.when())
	default:
		fmt.Fprintf(out, "Dismissed the loss of %s:\n", text.Count(len(dismissed), "file"))
		for _, line := range whole.Lines(dismissed, func(v *losses.Version) string { return v.Reason }) {
			fmt.Fprintf(out, "  %s\n", line)
		}
		fmt.Fprintf(out, "What was kept stays until it is pruned, like any edit: %s restore --list\n", keepfs)
	}
	sayOlder(out, whole, since, keepfs)
	return nil
}
