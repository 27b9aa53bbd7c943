package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/install"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

func newGuardUninstallCommand(a *app, shared *guardOptions) *cobra.Command {
	options := &guardSettingsOptions{guardOptions: shared}
	command := &cobra.Command{
		Use:   "uninstall",
		Short: "Take the guard out of an agent's settings",
		Example: `  keepfs guard uninstall
  keepfs guard uninstall --user --agent codex`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return runGuardUninstall(a, options) },
	}
	options.addFlags(command)
	return command
}

func runGuardUninstall(a *app, options *guardSettingsOptions) error {
	if options.user && install.Enabled(agent.Find(options.agent)) {
		return fmt.Errorf("the guard is part of what 'keepfs enable' set up. To take it all out: keepfs disable --agent %s", options.agent)
	}
	changes, err := options.plan(a, install.Target.Uninstall)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(changes, install.Change.Needed) {
		fmt.Fprintf(a.stdout, "The guard is not in %s.\n", text.Quote(changes[0].Path))
	}
	for _, change := range changes {
		if err := applyChange(a, change, options.dryRun); err != nil {
			return err
		}
		switch path := text.Quote(change.Path); {
		case !change.Needed():
		case options.dryRun:
			fmt.Fprintf(a.stdout, "Would remove the guard from %s.\n", path)
		default:
			fmt.Fprintf(a.stdout, "Removed the guard from %s.\n", path)
		}
	}
	return nil
}
