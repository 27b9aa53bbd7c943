//go:build !linux

package sys

import (
	"errors"
	"os"
)

// NextData takes all of a file for data. macOS reports holes where there are data, which is why
// GNU cp does not ask it either.
func NextData(_ *os.File, offset, size int64) (start, end int64) { return offset, size }

// Flush readies a new file for SyncFlushed, by handing its bytes to the drive.
func Flush(file *os.File) error { return Fsync(file) }

// SyncFlushed is OrderFolder, also for the files in the folder that have had their Flush.
func SyncFlushed(dir int, _ []string) error { return OrderFolder(dir) }

// KeepingAtime is no flag: only Linux has one.
const KeepingAtime = 0

// CanSyncDisk says that SyncDisk works. On Windows it takes an administrator, and macOS's sync(2) does not wait.
const CanSyncDisk = false

// SyncDisk fails.
func SyncDisk(int) error { return errors.ErrUnsupported }

// Unopened reports false, since only Linux can tell that nothing else has a file open.
func Unopened(*os.File) bool { return false }

// Shared returns nothing, since only Linux says which stretches of the disk clones share.
func Shared(*os.File) []Extent { return nil }
