package install

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/config"
)

// pruneStamp exists while the daily prune is left to the hooks. Its time is that of the last one.
func pruneStamp() string { return filepath.Join(config.StateDir(), "daily-prune") }

// pruneFromHooks says whether PruneIfDue does anything. It is for machines without systemd.
func pruneFromHooks(on bool) error {
	if !on {
		if err := os.Remove(pruneStamp()); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	if err := os.MkdirAll(config.StateDir(), 0o700); err != nil {
		return err
	}
	return os.WriteFile(pruneStamp(), nil, 0o600)
}

// PruneIfDue starts a prune of every project in the background, if the last was a day ago.
func PruneIfDue() error {
	info, err := os.Stat(pruneStamp())
	// In a sandbox the stamp is read-only, and a prune would be refused.
	due := err == nil && time.Since(info.ModTime()).Abs() > 24*time.Hour && os.Chtimes(pruneStamp(), time.Now(), time.Now()) == nil
	if !due {
		return nil
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	prune := exec.Command(self, "prune", "--all-projects")
	prune.Dir = config.StateDir() // so as to keep no project busy
	return prune.Start()
}
