package cli

import (
	"context"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/keepfs/keepfs/cmd/internal/guard"
	"github.com/keepfs/keepfs/cmd/internal/guard/settings"
)

// exitBlocked is the only status that makes an agent drop a tool call.
const exitBlocked = 2

// agentCommands protect agents' sessions, and say how that is going.
func agentCommands(a *app) []*cobra.Command {
	return []*cobra.Command{newGuardCommand(a), newStatusCommand(a)}
}

type guardOptions struct {
	agent settings.Agent
}

func newGuardCommand(a *app) *cobra.Command {
	options := &guardOptions{agent: settings.Claude}
	command := &cobra.Command{
		Use:     "guard",
		GroupID: groupProtect,
		Short:   "Stop an agent's commands that could not be undone",
		Long: `Answer one hook call from a coding agent, read from the standard input.

A command is blocked, with exit status 2, only if it would lose something that
neither the mount nor git can give back, switch keepfs off, or break a rule in
.keepfs.toml.`,
		Example: `  keepfs guard install
  keepfs guard check 'git clean -fdx'`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error { return runGuard(command.Context(), a, options) },
	}
	command.PersistentFlags().Var(&options.agent, "agent", "claude, codex, gemini or cursor")
	command.AddCommand(newGuardCheckCommand(a), newGuardInstallCommand(a, options), newGuardUninstallCommand(a, options))
	return command
}

func runGuard(ctx context.Context, a *app, options *guardOptions) error {
	if file, ok := a.stdin.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return usagef("guard reads an agent's hook call on its standard input.\nTry 'keepfs guard install', or 'keepfs guard check CMD'.")
	}
	dir, err := a.workDir()
	if err != nil {
		dir = string(filepath.Separator) // failing would let the command run, and the call names its own folder
	}
	hook := guard.Hook{Agent: options.agent, Dir: dir, Stdout: a.stdout, Stderr: a.stderr, LossesSince: lossesSince}
	if hook.Answer(ctx, a.stdin) {
		return &exitError{status: exitBlocked}
	}
	return nil
}
