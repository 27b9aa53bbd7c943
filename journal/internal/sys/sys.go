// Package sys holds the calls that differ between Linux, macOS and Windows.
//
// A file is named by an open folder and a name in it, where "" is the open file itself. On Windows
// the descriptor is a handle. No call follows a symlink or a junction, and every system reports the
// same errors: syscall.ENOENT, EEXIST, EACCES and so on.
package sys

import (
	"io"
	"os"
	"time"
)

// Info is what lstat(2) tells.
type Info struct {
	Mode                       uint32
	UID, GID                   uint32
	Size, Stored               int64
	Mtime, Ctime               time.Time
	Device, Inode, Links, Rdev uint64
	InCloud                    bool // reading or listing it would download it
}

// Xattr is an extended attribute.
type Xattr struct{ Name, Value string }

// Create makes a file that only its owner can use.
func Create(dir int, name string) (*os.File, error) {
	fd, err := Open(dir, name, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}

// copyPlainly copies the bytes from offset up to end.
func copyPlainly(to, from *os.File, offset, end int64) error {
	_, err := io.CopyN(io.NewOffsetWriter(to, offset), io.NewSectionReader(from, offset, end-offset), end-offset)
	return err
}

// Extent is a stretch of a disk, in bytes.
type Extent struct{ Start, End int64 }
