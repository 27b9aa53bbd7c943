package sys

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/windows"
)

// Lock locks an open file until it is closed, or fails with syscall.EWOULDBLOCK.
func Lock(fd int) error {
	const flags = windows.LOCKFILE_EXCLUSIVE_LOCK | windows.LOCKFILE_FAIL_IMMEDIATELY
	return translate(windows.LockFileEx(windows.Handle(fd), flags, 0, 1, 0, new(windows.Overlapped)))
}

// Unlock lets go at once, which closing need not.
func Unlock(fd int) { _ = windows.UnlockFileEx(windows.Handle(fd), 0, 1, 0, new(windows.Overlapped)) }

// Space returns the free and total bytes of a folder's disk, or zeros.
func Space(dir int) (free, total int64) {
	var available, all uint64
	path, err := widePathOf(dir, "")
	if err != nil || windows.GetDiskFreeSpaceEx(path, &available, &all, nil) != nil {
		return 0, 0
	}
	return int64(available), int64(all)
}

// NoRoom reports whether err means a full disk or quota.
func NoRoom(err error) bool {
	return errors.Is(err, windows.ERROR_DISK_FULL) || errors.Is(err, windows.ERROR_HANDLE_DISK_FULL) ||
		errors.Is(err, windows.ERROR_DISK_QUOTA_EXCEEDED) || errors.Is(err, syscall.ENOSPC)
}

// CrossesMounts reports whether two folders of one disk are still too far apart for a rename.
func CrossesMounts(one, other int) bool {
	onePath, _ := pathOf(one, "")
	otherPath, _ := pathOf(other, "")
	return filepath.VolumeName(onePath) != filepath.VolumeName(otherPath)
}

// Clone is Create: NTFS cannot share bytes between files.
func Clone(dir int, name string, _ *os.File, _ uint32) (to *os.File, cloned bool, err error) {
	to, err = Create(dir, name)
	return to, false, err
}

// Copy gives the empty file to the first size bytes of from.
func Copy(to, from *os.File, _ *Info, size int64) error { return copyPlainly(to, from, 0, size) }

// Allocate grows a file from its present size to size, with blocks of its own.
func Allocate(file *os.File, _, size int64) error { return file.Truncate(size) }

// SyncData makes a file's bytes durable.
func SyncData(file *os.File) error { return file.Sync() }

// SyncFolder makes the names in a folder durable, where the disk has a way to.
func SyncFolder(dir int) error {
	_ = with(dir, "", windows.FILE_APPEND_DATA, windows.FlushFileBuffers) // FAT and network disks refuse
	return nil
}

// Nameless returns a file that lasts until it is closed, in the folder for temporary files.
func Nameless(label string) (*os.File, error) {
	return os.OpenFile(filepath.Join(os.TempDir(), label+rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL|windows.O_FILE_FLAG_DELETE_ON_CLOSE, 0o600)
}
