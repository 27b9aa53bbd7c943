package journal

import (
	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

// A mount works with the kernel's own structures.

// ProcPath names l for the system calls that have no *at form.
func (l Location) ProcPath() string { return sys.Path(l.Dir, l.Name) }

// Stat is lstat(2) of l.
func (l Location) Stat(st *unix.Stat_t) error {
	lending.RLock()
	defer lending.RUnlock()
	return unix.Fstatat(l.Dir, l.Name, st, unix.AT_SYMLINK_NOFOLLOW|unix.AT_EMPTY_PATH)
}

// MetaOf returns what st tells of a file.
func MetaOf(st *unix.Stat_t) Meta { return metaOf(sys.InfoOf(st)) }

// Describe returns all the metadata of the file at l, whose stat is st.
func (l Location) Describe(st *unix.Stat_t) (m Meta, err error) {
	m = MetaOf(st)
	if m.Mode&typeMask == typeSymlink {
		m.Target, err = sys.Readlink(l.Dir, l.Name)
	} else {
		m.Xattrs = l.Xattrs()
	}
	return m, err
}
