package daemon

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// FreeStuck turns stuck mounts into dead ones, which the next mount heals.
//
// To drop a cache, the kernel takes locks that a program holds while it waits for the daemon. A
// daemon that is killed just then leaves a thread waiting for ever, which keeps the connection
// open, so that every program that touches the project hangs.
func FreeStuck() (err error) {
	for _, mount := range proc.StuckMounts() {
		if !abort(mount) {
			err = errors.Join(err, fmt.Errorf("the daemon of %[1]s was killed, and programs hang there. Its files are safe.\n"+
				"To free them: sudo umount -f %[1]s", text.Quote(mount.Dir)))
		}
	}
	return err
}

// abort fails all of mount's requests, and reports whether it could.
func abort(mount proc.Mount) bool {
	_, connection, _ := strings.Cut(mount.Device, ":")
	if control, err := os.OpenFile(filepath.Join("/sys/fs/fuse/connections", connection, "abort"), os.O_WRONLY, 0); err == nil {
		defer control.Close()
		_, err = control.WriteString("1")
		return err == nil
	}
	// Containers lack those files, but root has another way. Held open, the mount stays.
	root, err := unix.Open(mount.Dir, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(root)
	return errors.Is(unix.Unmount(mount.Dir, unix.MNT_FORCE|unix.UMOUNT_NOFOLLOW), unix.EBUSY)
}
