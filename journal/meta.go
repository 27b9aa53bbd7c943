package journal

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// MetaOf returns what st tells of a file.
func MetaOf(st *unix.Stat_t) Meta {
	m := Meta{
		Mode: st.Mode, UID: st.Uid, GID: st.Gid, Stored: st.Blocks * 512,
		Mtime: time.Unix(st.Mtim.Unix()), Inode: st.Ino, Links: uint64(st.Nlink),
	}
	if !m.IsDir() {
		m.Size = st.Size
	}
	if m.Type() == "device" {
		m.Target = strconv.FormatUint(uint64(st.Rdev), 10)
	}
	return m
}

// Describe returns all the metadata of the file at l, whose stat is st.
func (l Location) Describe(st *unix.Stat_t) (Meta, error) {
	m := MetaOf(st)
	if m.Mode&typeMask == typeSymlink {
		target := make([]byte, unix.PathMax)
		n, err := unix.Readlinkat(l.Dir, l.Name, target)
		if err != nil {
			return m, err
		}
		m.Target = string(target[:n])
		return m, nil
	}
	list, get := unix.Llistxattr, unix.Lgetxattr
	if l.Name == "" {
		list, get = unix.Listxattr, unix.Getxattr
	}
	// Attributes that cannot be read are left out: that must not stop a deletion.
	path := l.ProcPath()
	if size, err := list(path, nil); err != nil || size == 0 {
		return m, nil
	}
	buffer := make([]byte, 64<<10) // the kernel's limit for a list, and for a value
	size, err := list(path, buffer)
	if err != nil {
		return m, nil
	}
	for name := range strings.SplitSeq(strings.TrimSuffix(string(buffer[:size]), "\x00"), "\x00") {
		if size, err := get(path, name, buffer); err == nil {
			m.Xattrs = append(m.Xattrs, Xattr{name, string(buffer[:size])})
		}
	}
	return m, nil
}

// Make creates at l a file of m's type, which only its owner can use until SetMeta.
// fill writes the bytes of a regular file.
func (l Location) Make(m *Meta, fill func(*os.File) error) error {
	switch m.Mode & typeMask {
	case typeDir:
		return unix.Mkdirat(l.Dir, l.Name, 0o700)
	case typeSymlink:
		return unix.Symlinkat(m.Target, l.Dir, l.Name)
	case typeRegular:
		fd, err := unix.Openat(l.Dir, l.Name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, 0o600)
		if err != nil {
			return err
		}
		file := os.NewFile(uintptr(fd), l.Name)
		if err = errors.Join(fill(file), file.Close()); err != nil {
			return errors.Join(err, unix.Unlinkat(l.Dir, l.Name, 0))
		}
		return nil
	}
	device, _ := strconv.ParseUint(m.Target, 10, 64)
	return unix.Mknodat(l.Dir, l.Name, m.Mode&typeMask|0o600, int(device))
}

// SetMeta gives the file at l the mode and mtime of m, and its owner and attributes as far as
// the caller may.
func (l Location) SetMeta(m *Meta) error {
	perm := m.Perm()
	if unix.Fchownat(l.Dir, l.Name, int(m.UID), int(m.GID), unix.AT_SYMLINK_NOFOLLOW) != nil {
		_ = unix.Fchownat(l.Dir, l.Name, -1, int(m.GID), unix.AT_SYMLINK_NOFOLLOW)
		if !m.IsDir() {
			perm &^= unix.S_ISUID | unix.S_ISGID // they would grant another user's rights
		}
	}
	if m.Mode&typeMask != typeSymlink {
		for _, x := range m.Xattrs {
			_ = unix.Lsetxattr(l.ProcPath(), x.Name, []byte(x.Value), 0)
		}
		if err := l.Chmod(perm); err != nil {
			return err
		}
	}
	return l.SetMtime(m.Mtime)
}

// SetMtime sets l's modification time.
func (l Location) SetMtime(mtime time.Time) error {
	times := []unix.Timespec{{Nsec: unix.UTIME_OMIT}, {Sec: mtime.Unix(), Nsec: int64(mtime.Nanosecond())}}
	return unix.UtimesNanoAt(l.Dir, l.Name, times, unix.AT_SYMLINK_NOFOLLOW)
}
