package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/keepfs/keepfs/cmd/internal/browse"
	"github.com/keepfs/keepfs/cmd/internal/history/describe"
	"github.com/keepfs/keepfs/cmd/internal/project"
)

func newBrowseCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "browse [TEXT]",
		GroupID: groupRecover,
		Short:   "Look through the past, and restore any of it",
		Long: `Show each command that changed files, the files themselves, and what was in them.
It opens on the newest open loss. Type to find a file, a command, a prompt or
some text, or give TEXT to begin with. Enter shows the plan to restore what is
chosen, and nothing changes until you agree to it. ? lists the keys.`,
		Example: `  keepfs browse
  keepfs browse notes.txt`,
		RunE: func(_ *cobra.Command, args []string) error { return runBrowse(a, strings.Join(args, " ")) },
	}
}

func runBrowse(a *app, filter string) error {
	if input, ok := a.stdin.(*os.File); !ok || !term.IsTerminal(int(input.Fd())) || !isTerminal(a.stdout) || os.Getenv("TERM") == "dumb" {
		return usagef("browse needs a terminal. Without one, use 'keepfs log', 'keepfs restore --list' and 'keepfs undelete'")
	}
	dir, err := a.projectDir()
	if err != nil {
		return err
	}
	recoveries, err := browse.Run(browse.Options{
		Dir: dir, Filter: filter, Colour: os.Getenv("NO_COLOR") == "", Input: a.stdin, Output: a.stdout,
	})
	// The screen is gone, so this is the only record of what was done.
	for _, result := range recoveries {
		fmt.Fprintf(a.stdout, "%s. To take this back: %s undo %d\n", describe.Summary(result.Summary, false), project.KeepfsFor(dir), result.Event)
	}
	if len(recoveries) > 0 {
		adviseShell(a.stdout)
		a.warnIfBeneath(dir)
	}
	return err
}
