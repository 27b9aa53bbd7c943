package cli

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/install"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// enableOptions are those of enable and disable.
type enableOptions struct {
	agents []string
	dryRun bool
}

func (o *enableOptions) addFlags(command *cobra.Command) {
	command.Flags().StringSliceVar(&o.agents, "agent", nil, "only this `AGENT`: "+agent.Choices)
	command.Flags().BoolVar(&o.dryRun, "dry-run", false, "show the changes, and make none")
}

// named returns the agents that --agent names.
func (o *enableOptions) named() ([]agent.Agent, error) {
	var agents []agent.Agent
	for _, typed := range o.agents {
		var name agent.Name
		if err := name.Set(typed); err != nil {
			return nil, usagef("--agent: %v", err)
		}
		agents = append(agents, agent.Find(name))
	}
	return agents, nil
}

func newEnableCommand(a *app) *cobra.Command {
	options := &enableOptions{}
	command := &cobra.Command{
		Use:     "enable",
		GroupID: groupProtect,
		Short:   "Protect every agent session, in every project, from now on",
		Long: `Add keepfs's hooks to your own settings for each coding agent that is installed:
Claude Code, Codex, Gemini CLI, Cursor, Copilot CLI with VS Code, and OpenCode.
They take a checkpoint of the project around each tool call that can write, and
block the commands that no checkpoint could undo.

It also gives each agent a skill, so that you can ask it for your files back, and
sets up a daily prune. Your other settings are kept. 'keepfs disable' takes it
all out.`,
		Example: `  keepfs enable
  keepfs enable --agent codex`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return runEnable(a, options) },
	}
	options.addFlags(command)
	return command
}

func runEnable(a *app, options *enableOptions) error {
	agents, err := options.named()
	if err != nil {
		return err
	}
	if len(agents) == 0 {
		agents = slices.DeleteFunc(agent.Hookable(), func(each agent.Agent) bool { return !each.Present() })
	}
	if len(agents) == 0 {
		return errors.New("no coding agent was found. Install one first, or name it with --agent: " + agent.Choices)
	}
	var failures []error
	var next []string
	var skills []install.Skill
	changed := false
	table(a.stdout, func(out io.Writer) {
		for _, each := range agents {
			change, err := install.User(each).Install(install.Full)
			if err == nil {
				err = applyChange(a, change, options.dryRun)
			}
			switch path := text.Quote(change.Path); {
			case err != nil:
				failures = append(failures, fmt.Errorf("%s is NOT protected: %w", each.Title, err))
				continue
			case !change.Needed():
				fmt.Fprintf(out, "%s:\tthe hooks are already in %s\n", each.Title, path)
			case options.dryRun:
				fmt.Fprintf(out, "%s:\twould add the hooks to %s\n", each.Title, path)
			default:
				fmt.Fprintf(out, "%s:\tadded the hooks to %s\n", each.Title, path)
				changed = true
			}
			next = append(next, stepsAfter(each, change)...)
			if skill := install.SkillOf(each); !slices.Contains(skills, skill) {
				skills = append(skills, skill)
			}
		}
		for _, skill := range skills {
			fmt.Fprintf(out, "Skill:\t%s\n", enableSkill(skill, options.dryRun))
		}
		if len(failures) < len(agents) {
			err = errors.Join(fixFolders(out, options.dryRun), enableAutostart(out, options.dryRun))
		}
	})
	for _, step := range next {
		fmt.Fprintln(a.stdout, step)
	}
	if changed {
		fmt.Fprintln(a.stdout, "Start your agents again to protect their sessions. After an accident, type 'keepfs lost'.")
	}
	if len(failures) == len(agents) {
		return errors.Join(failures...)
	}
	return inPart(errors.Join(append(failures, err)...))
}

// enableSkill installs a skill, and says how that went. An agent is protected without it.
func enableSkill(skill install.Skill, dryRun bool) string {
	change, err := skill.Install()
	if err == nil && !dryRun {
		err = change.Apply()
	}
	path := text.Quote(string(skill))
	switch {
	case err != nil:
		return "did NOT write " + path + ": " + text.Escape(err.Error())
	case dryRun && change.Needed():
		return "would write " + path
	}
	return path
}

func fixFolders(out io.Writer, dryRun bool) error {
	if dryRun {
		return nil
	}
	if err := config.FixFolders(); err != nil {
		return fmt.Errorf("the data folder is not fixed, so hooks in an editor may use another: %w", err)
	}
	fmt.Fprintf(out, "Data folder:\t%s\n", text.Quote(config.DataDir()))
	return nil
}

func enableAutostart(out io.Writer, dryRun bool) error {
	if dryRun {
		fmt.Fprintln(out, "Daily prune:\twould be set up")
		return nil
	}
	program, err := install.Program()
	if err != nil {
		return err
	}
	systemd, err := install.Autostart(program)
	switch {
	case err != nil:
		return fmt.Errorf("the daily prune and the mounts at login are not set up: %w", err)
	case systemd:
		fmt.Fprintf(out, "Daily prune:\tby %s\n", text.Quote(install.PruneUnits()[0].Path()))
	default:
		fmt.Fprintln(out, "Daily prune:\tstarted by the hooks, since no systemd runs here")
	}
	if len(project.Remounts()) > 0 {
		fmt.Fprintf(out, "Mounts:\tcome back at a session's start, and at login by %s\n", text.Quote(install.LoginUnit().Path()))
	}
	return nil
}

// inPart gives err the exit status of work that was done in part.
func inPart(err error) error {
	if err == nil {
		return nil
	}
	return &exitError{exitPartial, err.Error()}
}
