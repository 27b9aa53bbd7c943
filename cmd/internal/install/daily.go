package install

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/project"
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
func PruneIfDue() {
	info, err := os.Stat(pruneStamp())
	// In a sandbox the stamp is read-only, and a prune would be refused.
	due := err == nil && time.Since(info.ModTime()).Abs() > 24*time.Hour && os.Chtimes(pruneStamp(), time.Now(), time.Now()) == nil
	if due {
		project.InBackground("prune", "--all-projects")
	}
}
