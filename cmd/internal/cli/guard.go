package cli

import (
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/hook"
)

// exitBlocked is the only status that makes an agent drop a tool call.
const exitBlocked = 2

type guardOptions struct {
	agent agent.Name
	json  bool
}

func newGuardCommand(a *app) *cobra.Command {
	options := &guardOptions{agent: agent.Claude}
	command := &cobra.Command{
		Use:     "guard",
		GroupID: groupProtect,
		Short:   "Stop an agent's commands that could not be undone",
		Long: `Answer one hook call from a coding agent, read from the standard input.

A command is blocked, with exit status 2, only if it would lose something that
neither keepfs nor git can give back, switch keepfs off, or break a rule in
.keepfs.toml.`,
		Example: `  keepfs guard install
  keepfs guard check 'git clean -fdx'`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return runHook(command.Context(), a, hook.Hook{Agent: options.agent, GuardOnly: true, BlockByStatus: !options.json})
		},
	}
	command.PersistentFlags().Var(&options.agent, "agent", agent.Choices)
	command.Flags().BoolVar(&options.json, "json", false, "block with an answer in JSON, and exit 0")
	command.AddCommand(newGuardCheckCommand(a), newGuardInstallCommand(a, options), newGuardUninstallCommand(a, options))
	return command
}

// newHookCommand is what enable has the agents call.
func newHookCommand(a *app) *cobra.Command {
	name := agent.Claude
	command := &cobra.Command{
		Use:    "hook",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return runHook(command.Context(), a, hook.Hook{Agent: name})
		},
	}
	command.Flags().Var(&name, "agent", agent.Choices)
	return command
}

func runHook(ctx context.Context, a *app, h hook.Hook) error {
	if file, ok := a.stdin.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return usagef("this reads an agent's hook call on its standard input.\nTry 'keepfs enable', or 'keepfs guard check CMD'.")
	}
	dir, err := a.workDir()
	if err != nil {
		dir = string(filepath.Separator) // failing would let the command run, and the call names its own folder
	}
	h.Dir, h.Stdout, h.Stderr = dir, a.stdout, a.stderr
	if h.Answer(ctx, a.stdin) {
		return &exitError{status: exitBlocked}
	}
	return nil
}
