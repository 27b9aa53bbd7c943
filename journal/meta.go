package journal

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

// Info is what one look at a file tells: all of Meta but its Xattrs.
type Info struct {
	Meta
	Device uint64    // with Inode, the file's identity
	Ctime  time.Time // of the last change to its bytes or its metadata
	// InCloud is set if its bytes, or a folder's names, are only in iCloud, OneDrive or the like. A read would download them.
	InCloud bool
}

func metaOf(info sys.Info) Meta {
	m := Meta{Mode: info.Mode, UID: info.UID, GID: info.GID, Stored: info.Stored, Mtime: info.Mtime, Inode: info.Inode, Links: info.Links}
	if !m.IsDir() {
		m.Size = info.Size
	}
	if m.Type() == "device" {
		m.Target = strconv.FormatUint(info.Rdev, 10)
	}
	return m
}

// Info describes the file at l. On Windows, a junction is a symlink.
func (l Location) Info() (Info, error) {
	stat, err := l.stat()
	if err != nil {
		return Info{}, err
	}
	info := Info{metaOf(stat), stat.Device, stat.Ctime, stat.InCloud}
	if info.Mode&typeMask == typeSymlink {
		info.Target, err = sys.Readlink(l.Dir, l.Name)
	}
	return info, err
}

// InfoOf describes the file at the absolute path.
func InfoOf(path string) (Info, error) {
	folder, err := OpenFolder(filepath.Dir(path))
	if err != nil {
		return Info{}, err
	}
	defer folder.Close()
	return Location{Dir: folder.Dir, Name: filepath.Base(path)}.Info()
}

// InfoAt describes the file at path below root.
func InfoAt(root int, path string) (Info, error) {
	at, err := Locate(root, path)
	if err != nil {
		return Info{}, err
	}
	defer at.Close()
	return at.Info()
}

// Identity tells one state of one file from all others.
type Identity struct {
	Inode       uint64
	Size, Mtime int64
}

// Identity returns that of the state that m describes.
func (m *Meta) Identity() Identity { return Identity{m.Inode, m.Size, m.Mtime.UnixNano()} }

// Xattrs returns the extended attributes of the file at l. Those that cannot be read are left
// out: that must not stop a deletion.
func (l Location) Xattrs() (xattrs []Xattr) {
	for _, x := range sys.Xattrs(l.Dir, l.Name) {
		xattrs = append(xattrs, Xattr(x))
	}
	return xattrs
}

// Make creates at l a file of m's type, which only its owner can use until SetMeta.
// fill writes the bytes of a regular file.
func (l Location) Make(m *Meta, fill func(*os.File) error) error {
	switch m.Mode & typeMask {
	case typeDir:
		return l.mkdir()
	case typeSymlink:
		return sys.Symlink(l.Dir, l.Name, m.Target, m.Perm())
	case typeRegular:
		file, err := sys.Create(l.Dir, l.Name)
		if err != nil {
			return err
		}
		return l.closeNew(file, fill(file))
	}
	device, _ := strconv.ParseUint(m.Target, 10, 64)
	return sys.Mknod(l.Dir, l.Name, m.Mode&typeMask|0o600, device)
}

// closeNew closes the new file at l, and removes it if that or its writing has failed.
func (l Location) closeNew(file *os.File, writeErr error) error {
	if err := errors.Join(writeErr, file.Close()); err != nil {
		return errors.Join(err, l.Remove())
	}
	return nil
}

// SetMeta gives the file at l the mode and mtime of m, and its owner and attributes as far as
// the caller may.
func (l Location) SetMeta(m *Meta) error {
	const setUID, setGID = 0o4000, 0o2000
	perm := m.Perm()
	if sys.Chown(l.Dir, l.Name, int(m.UID), int(m.GID)) != nil {
		_ = sys.Chown(l.Dir, l.Name, -1, int(m.GID))
		if !m.IsDir() {
			perm &^= setUID | setGID // they would grant another user's rights
		}
	}
	if m.Mode&typeMask != typeSymlink {
		for _, x := range m.Xattrs {
			_ = sys.SetXattr(l.Dir, l.Name, sys.Xattr(x))
		}
		if err := l.Chmod(perm); err != nil {
			return err
		}
	}
	return l.SetMtime(m.Mtime)
}

// finishNew is SetMeta for a file that has just been made, and mostly lacks only its mtime. It describes the result.
func (l Location) finishNew(m *Meta) (Info, error) {
	if len(m.Xattrs) == 0 && l.SetMtime(m.Mtime) == nil {
		if info, err := l.Info(); err == nil && info.Mode == m.Mode && info.UID == m.UID && info.GID == m.GID {
			return info, nil
		}
	}
	if err := l.SetMeta(m); err != nil {
		return Info{}, err
	}
	return l.Info()
}

// SetMtime sets l's modification time. On Windows, closing a file that was written may set it again.
func (l Location) SetMtime(mtime time.Time) error { return sys.SetMtime(l.Dir, l.Name, mtime) }
