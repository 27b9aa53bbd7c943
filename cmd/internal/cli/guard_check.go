package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/guard"
	"github.com/keepfs/keepfs/cmd/internal/guard/effect"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

type guardCheckOptions struct {
	shell string
}

func newGuardCheckCommand(a *app) *cobra.Command {
	options := &guardCheckOptions{}
	command := &cobra.Command{
		Use:   "check CMD",
		Short: "Explain the guard's verdict on a command, without running it",
		Long: `Explain the guard's verdict on a command, without running or logging it.
The exit status is 2 if it would be blocked, and otherwise 0.`,
		Example: `  keepfs guard check 'cd src && rm -rf ../data'
  keepfs guard check --shell powershell 'Remove-Item -Recurse data'`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return runGuardCheck(command.Context(), a, options, args)
		},
	}
	command.Flags().SetInterspersed(false) // the flags after CMD's first word are its own
	command.Flags().StringVar(&options.shell, "shell", "bash", "read CMD as `SHELL` would: bash, powershell or cmd")
	return command
}

func runGuardCheck(ctx context.Context, a *app, options *guardCheckOptions, args []string) error {
	dialect, ok := map[string]effect.Dialect{"bash": effect.Bash, "powershell": effect.PowerShell, "cmd": effect.Cmd}[strings.ToLower(options.shell)]
	if !ok {
		return usagef("--shell is %q: write bash, powershell or cmd", options.shell)
	}
	dir, err := a.workDir()
	if err != nil {
		return err
	}
	// One argument is a command line; several are the words of one, already unquoted by the user's shell.
	for i, word := range args {
		if len(args) > 1 && dialect == effect.Bash {
			args[i] = text.Quote(word)
		}
	}
	verdict := guard.Check(ctx, dialect, strings.Join(args, " "), dir)
	for _, warning := range verdict.Warnings {
		fmt.Fprintln(a.stderr, "keepfs:", warning)
	}
	heading := map[guard.Decision]string{guard.Pass: "Passes.", guard.Ask: "The user is asked.", guard.Block: "Blocked."}
	fmt.Fprintln(a.stdout, heading[verdict.Decision], verdict.Reason)
	if verdict.Decision == guard.Block {
		return &exitError{status: exitBlocked}
	}
	return nil
}
