package cli

import (
	"fmt"
	"runtime"

	"github.com/keepfs/keepfs/cmd/internal/install"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

func installTimer(a *app, dryRun bool) error {
	if runtime.GOOS != "linux" {
		return usagef("the timer needs systemd. Here, 'keepfs enable' sets up the daily prune")
	}
	program, err := install.Program()
	if err != nil {
		return err
	}
	units := install.PruneUnits()
	timer := units[0]
	if dryRun {
		fmt.Fprintf(a.stdout, "Would write %s and its service, and start it.\n", text.Quote(timer.Path()))
		return nil
	}
	for _, unit := range units {
		if err := unit.Install(program); err != nil {
			return err
		}
	}
	fmt.Fprintf(a.stdout, "Wrote %s and its service.\n", text.Quote(timer.Path()))
	if err := timer.Start(); err != nil {
		return &exitError{exitPartial, fmt.Sprintf("the timer is not running: %v\n"+
			"Start it with 'systemctl --user enable --now %s' or, without systemd, add this line with 'crontab -e':\n"+
			"  17 3 * * * %s prune --all-projects", err, timer.Name, text.Quote(program))}
	}
	fmt.Fprintln(a.stdout, "Every project will be pruned daily.")
	return nil
}
