package cli

import (
	"fmt"

	"github.com/spf13/cobra"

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
	target, err := options.target(a)
	if err != nil {
		return err
	}
	change, err := target.Uninstall()
	if err != nil {
		return err
	}
	switch path := text.Quote(change.Path); {
	case !change.Needed():
		fmt.Fprintf(a.stdout, "The guard is not in %s.\n", path)
	case options.dryRun:
		fmt.Fprintf(a.stdout, "%sWould remove the guard from %s.\n", settingsDiff(change), path)
	default:
		if err := change.Apply(); err != nil {
			return err
		}
		fmt.Fprintf(a.stdout, "Removed the guard from %s.\n", path)
	}
	return nil
}
