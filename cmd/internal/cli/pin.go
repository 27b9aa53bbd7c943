package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/history/describe"
	"github.com/keepfs/keepfs/cmd/internal/project"
)

type pinOptions struct{ pinned, dryRun bool }

// newPinCommand returns pin, or unpin.
func newPinCommand(a *app, pinned bool) *cobra.Command {
	options := &pinOptions{pinned: pinned}
	name, short := "pin", "Spare an event's versions from every prune"
	if !pinned {
		name, short = "unpin", "Let a pinned event be pruned again"
	}
	command := &cobra.Command{
		Use:     name + " EVENT",
		GroupID: groupMaintain,
		Short:   short,
		Example: "  keepfs " + name + " 12",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return a.inProject(nil, func(client *project.Client) error { return runPin(a, client, options, args[0]) })
		},
	}
	command.Flags().BoolVar(&options.dryRun, "dry-run", false, "name the event, and change nothing")
	return command
}

func runPin(a *app, client *project.Client, options *pinOptions, number string) error {
	event, err := eventNumbered(client, number)
	if err != nil {
		return err
	}
	did, would := "Pinned", "Would pin"
	if !options.pinned {
		did, would = "Unpinned", "Would unpin"
	}
	if options.dryRun {
		did = would
	} else if err := client.Pin(event.ID, options.pinned); err != nil {
		return err
	}
	fmt.Fprintln(a.stdout, did, describe.Event(&event))
	return nil
}
