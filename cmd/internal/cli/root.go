// Package cli is the command line: one file per command.
package cli

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/cmd/internal/losses"
	"github.com/keepfs/keepfs/cmd/internal/run"
	"github.com/keepfs/keepfs/cmd/internal/sandbox"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// app is what every command shares.
type app struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	args           []string // as typed, without the program's name
	dir            string   // -C
	project        string   // the one that the command has opened, for the hints in its error
	goneProject    string   // the one that projectDir has named, so that it does so once
	recovered      []string // the projects that a recovery has changed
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
	if strings.TrimSuffix(strings.ToLower(filepath.Base(argv[0])), ".exe") == "undelete" {
		a.args = asUndelete(a.args)
	}
	root := newRootCommand(a)
	root.SetArgs(a.args)
	started := false
	root.PersistentPreRunE = func(command *cobra.Command, args []string) error {
		started = true
		return cmp.Or(refuseEmpty(command), a.readTimes(command, args))
	}
	stopWatching := a.watchForStuckMounts()
	command, err := root.ExecuteC()
	stopWatching()
	if err != nil && !started {
		err = usagef("%v\nSee '%s --help'.", err, command.CommandPath())
	}
	for _, dir := range a.recovered { // only now, since a later recovery may have mended it
		if commands := losses.MendWorktree(dir); commands != nil {
			fmt.Fprintf(stderr, "Git does not work in %s yet: its repository has forgotten this worktree. To mend that:\n  %s\n",
				text.Quote(dir), strings.Join(commands, "\n  "))
		}
	}
	status := a.report(err)
	if status == exitFailed && command.GroupID == groupRecover { // what is wanted may be an earlier folder's
		if dir, err := a.protectedHere(); err == nil {
			sayReplaced(stderr, dir)
		}
	}
	return status
}

// refuseEmpty keeps an unset variable in a script from passing for a flag that was left out.
func refuseEmpty(command *cobra.Command) (err error) {
	command.Flags().Visit(func(flag *pflag.Flag) {
		if flag.Value.Type() == "string" && flag.Value.String() == "" && flag.Name != "directory" {
			err = usagef("--%s is empty", flag.Name)
		}
	})
	return err
}

// asUndelete returns the arguments for keepfs that mean what args mean to undelete.
func asUndelete(args []string) []string {
	switch {
	case slices.Equal(args, []string{"--version"}):
		return args
	case len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd):
		return slices.Concat(args[:1], []string{"undelete"}, args[1:])
	}
	return slices.Concat([]string{"undelete"}, args)
}

// Commands returns the tree of commands, for making the man pages.
func Commands() *cobra.Command { return newRootCommand(&app{}) }

func newRootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:           "keepfs",
		Short:         "Keep whatever programs delete or overwrite in a project, and bring it back",
		Long:          overview,
		Example:       overviewExamples,
		Version:       version(),
		Run:           func(*cobra.Command, []string) { fmt.Fprint(a.stdout, firstSteps) },
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.PersistentFlags().StringVarP(&a.dir, "directory", "C", "", "start from `DIR` instead of the current folder")
	// An agent waits for this twice in each tool call, and building the other commands takes a while.
	if len(a.args) > 0 && a.args[0] == "hook" {
		root.AddCommand(newHookCommand(a))
		forwardFromSandbox(a, root)
		return root
	}
	root.AddGroup(
		&cobra.Group{ID: groupProtect, Title: "Protect a project:"},
		&cobra.Group{ID: groupRecover, Title: "Get files back:"},
		&cobra.Group{ID: groupMaintain, Title: "Look after the archive:"},
	)
	root.AddCommand(
		newEnableCommand(a), newDisableCommand(a), newGuardCommand(a), newRunCommand(a), newMountCommand(a), newUnmountCommand(a),
		newCheckpointCommand(a), newBackupCommand(a), newStatusCommand(a), newDoctorCommand(a),
		newLostCommand(a), newUndeleteCommand(a), newUndoCommand(a), newRestoreCommand(a),
		newLogCommand(a), newShowCommand(a), newDiffCommand(a), newGrepCommand(a), newBrowseCommand(a),
		newPruneCommand(a), newPinCommand(a, true), newPinCommand(a, false), newVerifyCommand(a), newCompletionCommand(a),
		newHookCommand(a), newServeCommand(), newRemountCommand(), newHelperCommand(daemon.StandbyCommand, daemon.StandBy),
		newHelperCommand(sandbox.SupervisorCommand, run.Supervise), newHelperCommand(sandbox.InitCommand, sandbox.Init),
	)
	forwardFromSandbox(a, root)
	addHelp(root)
	addCompletions(a, root)
	return root
}
