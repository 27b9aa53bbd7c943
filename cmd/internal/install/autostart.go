package install

import (
	"errors"
	"runtime"
)

// Autostart sets up the daily prune and, on Linux, the mounts at login. It reports whether systemd
// has taken them on. If not, the hooks start the prune.
func Autostart(program string) (systemd bool, err error) {
	if runtime.GOOS == "linux" {
		for _, unit := range append(PruneUnits(), LoginUnit()) {
			if err := unit.Install(program); err != nil {
				return false, errors.Join(err, pruneFromHooks(true))
			}
		}
		systemd = PruneUnits()[0].Start() == nil
	}
	return systemd, pruneFromHooks(!systemd)
}

// RemoveAutostart takes out all that Autostart set up, and returns the files of the units that were there.
func RemoveAutostart(dryRun bool) (paths []string, err error) {
	for _, unit := range append(PruneUnits(), LoginUnit()) {
		if !unit.Installed() {
			continue
		}
		if !dryRun {
			if err := unit.Remove(); err != nil {
				return paths, err
			}
		}
		paths = append(paths, unit.Path())
	}
	if dryRun {
		return paths, nil
	}
	return paths, pruneFromHooks(false)
}
