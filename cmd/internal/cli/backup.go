package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/backup"
	"github.com/keepfs/keepfs/cmd/internal/guard"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

type backupOptions struct {
	destination string
	dryRun      bool
}

func newBackupCommand(a *app) *cobra.Command {
	options := &backupOptions{}
	command := &cobra.Command{
		Use:     "backup [FILE.zip]",
		GroupID: groupProtect,
		Short:   "Zip what git could not give back",
		Long: `Zip the project's edited, untracked and ignored files, with a git bundle of its
unpushed commits and stashes. Generated files, such as node_modules and an
ignored dist or build folder, are left out.

By default the zip goes beside the project's folder, named after it and the time.
An existing file is never replaced.`,
		Example: `  keepfs backup
  keepfs backup /mnt/usb/before-cleanup.zip`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 {
				options.destination = args[0]
			}
			return runBackup(command.Context(), a, options)
		},
	}
	command.Flags().BoolVar(&options.dryRun, "dry-run", false, "list what the zip would hold, and write nothing")
	return command
}

func runBackup(ctx context.Context, a *app, options *backupOptions) error {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM) // to leave no half-written zip
	defer stop()
	dir, err := a.folder(".")
	if err != nil {
		return err
	}
	project := guard.ProjectOf(dir)
	if _, err := os.Stat(project); err != nil {
		return fmt.Errorf("%w\nIf its mount has died, run 'keepfs mount %s'", err, text.Quote(project))
	}
	path, err := a.backupPath(project, options.destination)
	if err != nil {
		return err
	}
	plan, err := backup.NewPlan(ctx, project)
	if err != nil {
		return err
	}
	contents := plan.String()
	if plan.Empty() {
		contents = "nothing, since git could give everything back"
	}
	if options.dryRun {
		for _, name := range plan.Names() {
			fmt.Fprintln(a.stdout, text.Escape(name))
		}
		fmt.Fprintf(a.stdout, "Would write %s, holding %s.\n", text.Quote(path), contents)
	} else {
		if err := plan.Write(ctx, path); err != nil {
			return fmt.Errorf("%s was not written: %w\nTo write it elsewhere: keepfs backup FILE.zip", text.Quote(path), err)
		}
		if proc.Within(path, project) {
			fmt.Fprintln(a.stderr, "keepfs: the zip is inside the project, and would be lost with it")
		}
		fmt.Fprintf(a.stdout, "Wrote %s, holding %s.\n", text.Quote(path), contents)
	}
	for _, missed := range plan.Missed {
		fmt.Fprintln(a.stderr, "keepfs: left out:", text.Escape(missed.Error()))
	}
	if len(plan.Missed) > 0 {
		return &exitError{exitPartial, "the backup is incomplete"}
	}
	return nil
}

// backupPath returns a name that is free: the one given, or a new one in the folder given.
func (a *app) backupPath(project, destination string) (string, error) {
	folder := filepath.Dir(project)
	if destination != "" {
		path, err := a.absolute(destination)
		if err != nil {
			return "", err
		}
		folder = proc.Physical(path)
		if info, err := os.Stat(folder); err != nil {
			_, err := a.folder(filepath.Dir(folder))
			return folder, err
		} else if !info.IsDir() {
			return "", fmt.Errorf("%s exists already: name another file", text.Quote(path))
		}
	}
	stem := filepath.Join(folder, filepath.Base(project)+time.Now().Format("-2006-01-02-150405"))
	path := stem + ".zip"
	for n := 2; proc.Exists(path); n++ {
		path = fmt.Sprintf("%s-%d.zip", stem, n)
	}
	return path, nil
}
