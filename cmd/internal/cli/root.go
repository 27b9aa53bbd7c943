// Package cli is the command line: one file per command.
package cli

import (
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
)

// app is what every command shares.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	args           []string // as typed, without the program's name
	dir            string   // -C
}

// Groups of commands in the help.
const (
	groupProtect  = "protect"
	groupRecover  = "recover"
	groupMaintain = "maintain"
)

// Main runs the command line in argv and returns the exit status.
func Main(argv []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, stdout: stdout, stderr: stderr, args: argv[1:]}
	if filepath.Base(argv[0]) == "undelete" {
		a.args = slices.Concat([]string{"undelete"}, a.args)
	}
	root := newRootCommand(a)
	root.SetArgs(a.args)
	started := false
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	command, err := root.ExecuteC()
	if err != nil && !started {
		err = usagef("%v\nSee '%s --help'.", err, command.CommandPath())
	}
	return a.report(err)
}

func newRootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:           "keepfs",
		Short:         "Keep whatever programs delete or overwrite in a project, and bring it back",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.PersistentFlags().StringVarP(&a.dir, "directory", "C", "", "start from `DIR` instead of the current folder")
	root.AddGroup(
		&cobra.Group{ID: groupProtect, Title: "Protect a project:"},
		&cobra.Group{ID: groupRecover, Title: "Get files back:"},
		&cobra.Group{ID: groupMaintain, Title: "Look after the archive:"},
	)
	root.AddCommand(archiveCommands(a)...)
	root.AddCommand(portableCommands(a)...)
	return root
}
