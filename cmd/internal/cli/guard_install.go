package cli

import (
	"fmt"
	"slices"

	"github.com/aymanbagabas/go-udiff"
	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/guard"
	"github.com/keepfs/keepfs/cmd/internal/install"
	"github.com/keepfs/keepfs/cmd/internal/proc"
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

func (o *guardSettingsOptions) targets(a *app) ([]install.Target, error) {
	if o.user {
		return []install.Target{install.User(agent.Find(o.agent))}, nil
	}
	dir, err := a.folder(".")
	project := guard.ProjectOf(dir)
	if repo, ok := git.Find(dir); ok && proc.Within(repo.Root, project) {
		project = repo.Root // a mount may hold many repositories
	}
	return install.Project(agent.Find(o.agent), project), err
}

// plan returns a change for each of the targets, or none if one of them cannot be made.
func (o *guardSettingsOptions) plan(a *app, edit func(install.Target) (install.Change, error)) ([]install.Change, error) {
	targets, err := o.targets(a)
	if err != nil {
		return nil, err
	}
	var changes []install.Change
	for _, target := range targets {
		change, err := edit(target)
		if err != nil {
			return nil, err
		}
		changes = append(changes, change)
	}
	return changes, nil
}

func newGuardInstallCommand(a *app, shared *guardOptions) *cobra.Command {
	options := &guardSettingsOptions{guardOptions: shared}
	command := &cobra.Command{
		Use:   "install",
		Short: "Add the guard to an agent's settings",
		Long: `Add the guard's hooks to a coding agent's settings, and for Claude Code its
permissions.deny rules too. The file is the project's, such as
.claude/settings.json, or with --user the one in your home folder. The guard
alone takes no checkpoints: 'keepfs enable' installs both.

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
	changes, err := options.plan(a, func(target install.Target) (install.Change, error) { return target.Install(install.Guard) })
	if err != nil {
		return err
	}
	for _, change := range changes {
		if err := applyChange(a, change, options.dryRun); err != nil {
			return err
		}
		switch path := text.Quote(change.Path); {
		case !change.Needed():
			fmt.Fprintf(a.stdout, "The guard is already in %s.\n", path)
		case options.dryRun:
			fmt.Fprintf(a.stdout, "Would add the guard to %s.\n", path)
		default:
			fmt.Fprintf(a.stdout, "Added the guard to %s.\n", path)
		}
	}
	chosen := agent.Find(options.agent)
	steps := stepsAfter(chosen, changes[0])
	if chosen.Hooks.TopOnly && !options.user {
		steps = append(steps, chosen.Title+" does not read it when started in a subfolder. With --user, the guard holds in every folder.")
	}
	if !options.dryRun && slices.ContainsFunc(changes, install.Change.Needed) {
		steps = append(steps, "Start the agent again for it to take effect.")
	}
	for _, step := range steps {
		fmt.Fprintln(a.stdout, step)
	}
	return nil
}

// applyChange makes the change or, in a dry run, shows it.
func applyChange(a *app, change install.Change, dryRun bool) error {
	if !dryRun {
		return change.Apply()
	}
	fmt.Fprint(a.stdout, text.EscapeLines(udiff.Unified(change.Path, change.Path, string(change.Old), string(change.New))))
	return nil
}

// stepsAfter returns what the user must still do before the agent calls its hooks.
func stepsAfter(chosen agent.Agent, change install.Change) []string {
	var steps []string
	if change.OffBy != "" {
		steps = append(steps, fmt.Sprintf("%s runs NO hooks until you take %q out of %s.", chosen.Title, change.OffBy, text.Quote(change.Path)))
	}
	if chosen.Hooks.Next != "" && change.Needed() {
		steps = append(steps, chosen.Hooks.Next)
	}
	return steps
}
