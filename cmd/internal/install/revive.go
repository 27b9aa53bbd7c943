package install

import (
	"errors"
	"io/fs"
	"os"

	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
)

// Revive mounts the project, and reports whether it did. It leaves alone one that is mounted, and
// one that is not there, such as one that has been removed.
func Revive(m project.Remount) (bool, error) {
	if _, mounted := proc.KeepfsMount(m.Dir); mounted {
		if dead, err := project.IsDead(m.Dir); !dead {
			return false, err
		}
	} else if _, err := os.Lstat(m.Dir); errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	started, err := daemon.Start(m.Dir, daemon.Options{AllowOther: m.AllowOther})
	return err == nil && !started.Already, err
}
