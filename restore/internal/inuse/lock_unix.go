//go:build unix

package inuse

import (
	"os"

	"golang.org/x/sys/unix"
)

// locker asks whether another process has a lock on one of files. That also finds the programs of
// other users and containers, for which pid may be 0. SQLite holds one for as long as it has a
// write-ahead log open, but otherwise only during a transaction.
func locker(files []*os.File) (pid int, locked bool) {
	for _, file := range files {
		lock := unix.Flock_t{Type: unix.F_WRLCK}
		if unix.FcntlFlock(file.Fd(), unix.F_GETLK, &lock) == nil && lock.Type != unix.F_UNLCK {
			return int(lock.Pid), true
		}
	}
	return 0, false
}
