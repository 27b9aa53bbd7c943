package checkpoint

import (
	"os"

	"golang.org/x/sys/windows"
)

// shareByte tries to take a shared lock on one byte of file, as SQLite does.
func shareByte(file *os.File, offset uint32) bool {
	return windows.LockFileEx(windows.Handle(file.Fd()), windows.LOCKFILE_FAIL_IMMEDIATELY, 0, 1, 0, &windows.Overlapped{Offset: offset}) == nil
}
