package journal

import (
	"io/fs"
	"time"

	"github.com/keepfs/keepfs/journal/class"
)

// Op is what an entry did to its path.
type Op string

// The operations. A rename onto a file is a Replace followed by a Rename.
const (
	Unlink   Op = "unlink"
	Rmdir    Op = "rmdir"
	Replace  Op = "replace"
	Truncate Op = "truncate"
	Write    Op = "write"
	Rename   Op = "rename"
	Create   Op = "create"
	Chmod    Op = "chmod"
)

// Flags qualify an entry.
type Flags uint32

// The flags. Their names in the log are in flagNames, in this order.
const (
	Kept         Flags = 1 << iota // kept/ID or lists/ID holds the old bytes
	Fresh                          // the event made this file under a minute ago
	Cache                          // rebuildable
	Housekeeping                   // git's or an editor's own business
	Append                         // only the bytes beyond Size changed
	Touch                          // a Chmod that left the mode alone
	Exchange                       // a Rename that swapped two paths
	Shared                         // kept without a copy: another link can still change it
	TooLarge                       // not kept: too large to copy
	Excluded                       // not kept: the user's settings say so
	Throttled                      // not kept: the same program's earlier version stands in
	Pruned                         // no longer kept
	Moved                          // no longer kept: it went back to the project for want of room
	Lost                           // no longer kept: the file is missing from the archive
	Orphan                         // found in the archive; Path is made up
	Missed                         // not kept: no checkpoint had copied it
	Torn                           // kept, but written all the while that a checkpoint copied it
	Altered                        // kept through a link, and written in place after the last checkpoint
	Work                           // in a generated folder, but git tracks it or a file tool has written it
	Dismissed                      // the user has said that its loss was meant
	endOfFlags
)

const flagNames = "kept fresh cache housekeeping append touch exchange shared toolarge excluded throttled pruned moved lost orphan missed torn altered work dismissed"

// Entry is one recorded change to one path.
type Entry struct {
	ID    uint64
	Event uint64
	Time  time.Time
	Op    Op
	Flags Flags
	Path  string // project-relative; "." for a Chmod of the project's own folder
	// From is a Rename's source. For other operations it is where the file was before its event
	// moved it, if it did.
	From string
	// Meta is the file before the change; for a Create, after it.
	Meta
	Sum string // as Sum.String gives it, once hashed
}

// Meta is what is known of a file besides its bytes.
type Meta struct {
	Mode     uint32 // as in stat(2)
	UID, GID uint32
	Size     int64
	Stored   int64 // bytes of disk that it takes
	Mtime    time.Time
	Inode    uint64
	Links    uint64
	Target   string // of a symlink; a device's number in decimal
	Xattrs   []Xattr
}

// Xattr is an extended attribute.
type Xattr struct{ Name, Value string }

const (
	typeMask    = 0o170000
	typeRegular = 0o100000
	typeDir     = 0o040000
	typeSymlink = 0o120000
)

// IsDir reports whether m is a folder.
func (m *Meta) IsDir() bool { return m.Mode&typeMask == typeDir }

// IsRegular reports whether m is a file with bytes.
func (m *Meta) IsRegular() bool { return m.Mode&typeMask == typeRegular }

// Perm returns the permission bits, with setuid, setgid and sticky.
func (m *Meta) Perm() uint32 { return m.Mode & (0o7000 | uint32(fs.ModePerm)) }

// Type names the kind of file: file, dir, symlink, fifo, socket or device.
func (m *Meta) Type() string {
	switch m.Mode & typeMask {
	case typeRegular:
		return "file"
	case typeDir:
		return "dir"
	case typeSymlink:
		return "symlink"
	case 0o010000:
		return "fifo"
	case 0o140000:
		return "socket"
	}
	return "device"
}

// Has reports whether e has any of flags.
func (e *Entry) Has(flags Flags) bool { return e.Flags&flags != 0 }

// Deletes reports whether e removed its path.
func (e *Entry) Deletes() bool { return e.Op == Unlink || e.Op == Rmdir }

// Destroys reports whether e deleted or overwrote something.
func (e *Entry) Destroys() bool {
	return e.Deletes() || e.Op == Replace || (e.Op == Write || e.Op == Truncate) && !e.Has(Append)
}

// MovesFolder reports whether e may have taken a folder from its path.
func (e *Entry) MovesFolder() bool {
	return e.IsDir() && (e.Destroys() || e.Op == Rename) || e.Has(Exchange)
}

// Restorable reports whether the archive holds the version that e destroyed.
func (e *Entry) Restorable() bool {
	return e.Has(Kept) || e.Destroys() && !e.IsRegular() && !e.Has(Pruned|Excluded|Missed)
}

// LeftOut reports whether e tells of something generated that went, and that no checkpoint had kept.
// Whatever work was in it has entries of its own.
func (e *Entry) LeftOut() bool { return e.Deletes() && e.Has(Cache) && e.Has(Missed) }

// Routine reports whether e is ordinary work that nobody would want undone.
func (e *Entry) Routine() bool {
	return e.Op == Create || e.Has(Fresh|Cache|Housekeeping|Append|Touch|Excluded|Throttled)
}

// Home returns the path by which the user knows e's file: editors rename a file before they
// delete it.
func (e *Entry) Home() string {
	if e.From != "" && e.Op != Rename {
		return e.From
	}
	return e.Path
}

// DropsBackup reports whether e ends an editor's save, which moved the old file aside first.
func (e *Entry) DropsBackup() bool {
	return e.Op == Unlink && e.From != "" && class.Swap(e.Path)
}
