package run

import (
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// openMount keeps a mount from ending as idle, whatever becomes of the supervisor.
func openMount(dir string) (*os.File, error) { return os.OpenFile(dir, unix.O_PATH, 0) }

// clearIfDead takes away a mount whose daemon has died, and reports whether it did. One that others
// rely on stays: it fails their writes, which the bare folder would take unprotected.
func clearIfDead(dir string) bool {
	mount, mounted := proc.KeepfsMount(dir)
	if !mounted || unix.Statfs(dir, new(unix.Statfs_t)) != unix.ENOTCONN {
		return false
	}
	inUse := slices.ContainsFunc(proc.Above(mount), func(user proc.User) bool {
		p, _ := proc.Find(user.PID)
		return p.PID != os.Getpid() && p.Parent != os.Getpid() // our supervisor has a lease on it
	})
	return !inUse && daemon.Stop(dir, false) == nil // else the report says what is wrong
}
