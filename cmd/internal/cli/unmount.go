package cli

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

type unmountOptions struct{ dryRun bool }

func newUnmountCommand(a *app) *cobra.Command {
	options := &unmountOptions{}
	command := &cobra.Command{
		Use:     "unmount [DIR]",
		Aliases: []string{"umount"},
		GroupID: groupProtect,
		Short:   "Stop protecting a project; its archive stays",
		Example: `  cd && keepfs unmount ~/kenku`,
		Args:    cobra.MaximumNArgs(1),
		RunE:    func(_ *cobra.Command, args []string) error { return runUnmount(a, options, append(args, "")[0]) },
	}
	command.Flags().BoolVar(&options.dryRun, "dry-run", false, "only check that it could")
	return command
}

func runUnmount(a *app, options *unmountOptions, arg string) error {
	dir, err := a.mountTarget(arg)
	if err != nil {
		return err
	}
	if mount, ok := proc.KeepfsMount(dir); ok {
		dir = mount.Dir
	}
	name := text.Quote(dir)
	err = daemon.Stop(dir, options.dryRun)
	remembered := false
	if !options.dryRun && (err == nil || errors.Is(err, project.ErrNotMounted)) {
		var forgetErr error
		remembered, forgetErr = project.ForgetRemount(dir)
		if forgetErr != nil {
			fmt.Fprintf(a.stderr, "It may be mounted again at login: %s\n", text.Escape(forgetErr.Error()))
		}
	}
	busy, isBusy := errors.AsType[*daemon.BusyError](err)
	switch {
	case errors.Is(err, project.ErrNotMounted) && remembered:
		fmt.Fprintf(a.stdout, "%s is not mounted, and will no longer be mounted again at login.\n", name)
	case errors.Is(err, project.ErrNotMounted):
		fmt.Fprintf(a.stdout, "%s is not mounted.\n", name)
	case isBusy && len(busy.Users) == 1 && busy.Users[0].PID == os.Getppid():
		return fmt.Errorf("%w, which is this shell. Leave the folder first: cd / && keepfs unmount %s", err, name)
	case isBusy:
		return fmt.Errorf("%w.\nClose them, or cd out of the folder in each shell, then: keepfs unmount %s", err, name)
	case err != nil:
		return err
	case options.dryRun:
		fmt.Fprintf(a.stdout, "Would unmount %s.\n", name)
	default:
		fmt.Fprintf(a.stdout, "%s is no longer protected. What was kept can still be restored.\n", name)
	}
	return nil
}
