package cli

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/install"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

func newDisableCommand(a *app) *cobra.Command {
	options := &enableOptions{}
	command := &cobra.Command{
		Use:     "disable",
		GroupID: groupProtect,
		Short:   "Take out all that 'keepfs enable' set up",
		Long: `Take keepfs's hooks and skill away from your agents. With the last of them go the
daily prune, the mounts at login and, after a last checkpoint, each project's
private copy. What has been kept stays, and can still be brought back.`,
		Example: `  keepfs disable
  keepfs disable --agent cursor`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return runDisable(a, options) },
	}
	options.addFlags(command)
	return command
}

func runDisable(a *app, options *enableOptions) error {
	agents, err := options.named()
	if err != nil {
		return err
	}
	if len(agents) == 0 {
		agents = agent.Hookable()
	}
	staying := slices.DeleteFunc(agent.Hookable(), func(other agent.Agent) bool {
		return !install.Enabled(other) || slices.ContainsFunc(agents, func(each agent.Agent) bool { return each.Name == other.Name })
	})
	remains := "What has been kept stays: 'keepfs status --all' shows it.\n"
	if !options.dryRun && slices.ContainsFunc(agents, install.Enabled) { // first, or the edits below would count as losses
		remains = cmp.Or(dropCopies(len(staying) == 0), remains)
	}
	var failures []error
	var removed []string
	for _, each := range agents {
		change, err := install.User(each).Uninstall()
		if err == nil {
			err = applyChange(a, change, options.dryRun)
		}
		if err != nil {
			failures = append(failures, err)
		} else if change.Needed() {
			removed = append(removed, "the hooks from "+text.Quote(change.Path))
		}
	}
	skills, err := removeSkills(agents, staying, options.dryRun)
	removed, failures = append(removed, skills...), append(failures, err)
	if len(staying) == 0 {
		units, err := install.RemoveAutostart(options.dryRun)
		for _, unit := range units {
			removed = append(removed, text.Quote(unit))
		}
		if !options.dryRun { // last, since all else is found by them
			err = errors.Join(err, config.ReleaseFolders())
		}
		failures = append(failures, err)
	}
	verb := "Removed"
	if options.dryRun {
		verb = "Would remove"
	}
	for _, what := range removed {
		fmt.Fprintf(a.stdout, "%s %s.\n", verb, what)
	}
	err = errors.Join(failures...)
	switch {
	case len(removed) == 0 && err != nil:
		return err
	case len(removed) == 0:
		fmt.Fprintln(a.stdout, "There was nothing to take out.")
	case !options.dryRun:
		fmt.Fprint(a.stdout, remains)
	}
	return inPart(err)
}

// removeSkills removes the skills of agents that none of those staying reads, and names their files.
func removeSkills(agents, staying []agent.Agent, dryRun bool) (removed []string, failed error) {
	spared := map[install.Skill]bool{}
	for _, each := range staying {
		spared[install.SkillOf(each)] = true
	}
	for _, each := range agents {
		skill := install.SkillOf(each)
		if spared[skill] {
			continue
		}
		spared[skill] = true
		change, err := skill.Uninstall()
		if err == nil && !dryRun {
			err = change.Apply()
		}
		if failed = errors.Join(failed, err); err == nil && change.Needed() {
			removed = append(removed, text.Quote(change.Path))
		}
	}
	return removed, failed
}
