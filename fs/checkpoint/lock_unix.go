//go:build unix

package checkpoint

import (
	"os"

	"golang.org/x/sys/unix"
)

// shareByte tries to take a shared lock on one byte of file, as SQLite does.
func shareByte(file *os.File, offset uint32) bool {
	return unix.FcntlFlock(file.Fd(), unix.F_SETLK, &unix.Flock_t{Type: unix.F_RDLCK, Start: int64(offset), Len: 1}) == nil
}
