package cli

import (
	"fmt"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/guard"
	"github.com/keepfs/keepfs/cmd/internal/guard/settings"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// guardSettingsOptions are those of install and uninstall.
type guardSettingsOptions struct {
	*guardOptions
	user, dryRun bool
}

func (o *guardSettingsOptions) addFlags(command *cobra.Command) {
	command.Flags().BoolVar(&o.user, "user", false, "change your own settings, for every project")
	command.Flags().BoolVar(&o.dryRun, "dry-run", false, "show the change, and make none")
}

func (o *guardSettingsOptions) target(a *app) (settings.Target, error) {
	if o.user {
		return settings.Target{Agent: o.agent}, nil
	}
	dir, err := a.folder(".")
	return settings.Target{Agent: o.agent, Project: guard.ProjectOf(dir)}, err
}

func newGuardInstallCommand(a *app, shared *guardOptions) *cobra.Command {
	options := &guardSettingsOptions{guardOptions: shared}
	command := &cobra.Command{
		Use:   "install",
		Short: "Add the guard to an agent's settings",
		Long: `Add the guard's hooks to a coding agent's settings, and for Claude Code its
permissions.deny rules too. The file is the project's (.claude/settings.json,
.codex/hooks.json, .gemini/settings.json or .cursor/hooks.json), or with --user
the one in your home folder.

Everything else in the file is kept, and installing twice changes nothing.
A file that does not parse is refused. 'keepfs guard uninstall' takes it out.`,
		Example: `  keepfs guard install
  keepfs guard install --user --agent codex`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return runGuardInstall(a, options) },
	}
	options.addFlags(command)
	return command
}

func runGuardInstall(a *app, options *guardSettingsOptions) error {
	target, err := options.target(a)
	if err != nil {
		return err
	}
	change, err := target.Install()
	if err != nil {
		return err
	}
	switch path := text.Quote(change.Path); {
	case !change.Needed():
		fmt.Fprintf(a.stdout, "The guard is already in %s.\n", path)
	case options.dryRun:
		fmt.Fprintf(a.stdout, "%sWould add the guard to %s.\n", settingsDiff(change), path)
	default:
		if err := change.Apply(); err != nil {
			return err
		}
		next := "Start the agent again for it to take effect."
		if options.agent == settings.Codex {
			next = "Codex skips it until you trust it in /hooks."
		}
		fmt.Fprintf(a.stdout, "Added the guard to %s. %s\n", path, next)
	}
	return nil
}

func settingsDiff(change settings.Change) string {
	return text.EscapeLines(udiff.Unified(change.Path, change.Path, string(change.Old), string(change.New)))
}
