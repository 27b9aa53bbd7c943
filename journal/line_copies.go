package journal

import (
	"encoding/base64"
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

// A power cut can keep the rename that took a file into kept/, and lose the log's line about it:
// a disk commits names in the order in which they were made, but a file's bytes whenever it likes.
// So until the log is synced, each line that matters has a copy that is itself a name: OFFSET.BYTES,
// a hard link to one empty file, which costs neither an inode nor a block.

const (
	copiesName = "unsynced" // in scratch/
	anchorName = "anchor"   // the empty file

	// bytesPerName, in base64 and behind an offset, stay within a name's 255 bytes.
	bytesPerName = 180
	// Past maxCopied bytes, one sync is cheaper than the names.
	maxCopied = 64 << 10
)

// lineCopies are the copies that exist. a.mu guards them.
type lineCopies struct {
	dir   int
	names []string
}

// vital reports whether a power cut must not lose r while it keeps the changes that came after.
func (r record) vital() bool {
	if e := r.Entry; e != nil {
		return e.Has(Kept) || !e.Has(Fresh) && (e.Destroys() || e.Op == Rename)
	}
	return r.Event != nil || r.Session != nil || r.Run != nil || r.Mark != nil
}

// copyLines protects a.line, which has just been appended. The caller holds a.mu.
func (a *Archive) copyLines() error {
	if len(a.line) <= maxCopied && a.openCopies() == nil && a.copies.add(a.line, a.logSize) == nil {
		return nil
	}
	// The disk is full, or has no hard links, or no more to one file.
	return a.syncInsteadOfCopies()
}

func (a *Archive) openCopies() error {
	if a.copies.dir != noFolder {
		return nil
	}
	at := Location{a.scratch, copiesName}
	if err := at.mkdir(); err != nil && !errors.Is(err, syscall.EEXIST) {
		return err
	}
	dir, err := openFolder(at)
	if err != nil {
		return err
	}
	a.giveToOwner(dir)
	if err := (Location{dir, anchorName}).write("", false); err != nil {
		sys.Close(dir)
		return err
	}
	a.copies.dir = dir
	return nil
}

func (c *lineCopies) add(lines []byte, offset int64) error {
	var buffer [255]byte
	for start := 0; start < len(lines); start += bytesPerName {
		head := append(strconv.AppendInt(buffer[:0], offset+int64(start), 16), '.')
		name := string(base64.RawURLEncoding.AppendEncode(head, lines[start:min(start+bytesPerName, len(lines))]))
		if err := sys.Link(c.dir, anchorName, c.dir, name); err != nil {
			return err
		}
		c.names = append(c.names, name)
	}
	return nil
}

// dropFrom removes all but the first so many copies. One that cannot be removed stays on the list:
// forgotten, it would outlive a prune, and a crash would write it into the new log.
func (c *lineCopies) dropFrom(first int) (err error) {
	first = min(first, len(c.names))
	left := slices.DeleteFunc(c.names[first:], func(name string) bool {
		unlinkErr := sys.Unlink(c.dir, name)
		if unlinkErr == nil || errors.Is(unlinkErr, syscall.ENOENT) {
			return true
		}
		err = unlinkErr
		return false
	})
	c.names = c.names[:first+len(left)]
	return err
}

// syncInsteadOfCopies syncs the log, and removes the copies. The caller holds a.mu.
func (a *Archive) syncInsteadOfCopies() error {
	if err := sys.SyncData(a.log); err != nil {
		return err
	}
	return a.copies.dropFrom(0)
}

// flushCopies is syncInsteadOfCopies, but lets changes go on meanwhile. The caller holds a.syncMu.
func (a *Archive) flushCopies() error {
	a.mu.Lock()
	old := a.copies
	a.copies.names = nil
	a.mu.Unlock()
	if len(old.names) == 0 {
		return nil
	}
	err := sys.SyncData(a.log)
	if err == nil {
		err = old.dropFrom(0)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.copies.names = append(old.names, a.copies.names...)
	return err
}

// retireCopies leaves the archive without copies or their folder.
func (a *Archive) retireCopies() error {
	a.syncMu.Lock()
	defer a.syncMu.Unlock()
	if err := a.flushCopies(); err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	closeFolder(&a.copies.dir)
	return Location{a.scratch, copiesName}.removeTree()
}

// replayCopies writes what a crash left of the copies back into the log, each at its own offset.
// Lines that had none stay a run of zeros.
func (a *Archive) replayCopies() error {
	if a.readOnly {
		return nil
	}
	at := Location{a.scratch, copiesName}
	names, err := at.Names()
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	farthest := a.logSize + 1<<30 // beyond that, a name is none of ours
	for _, name := range names {
		head, text, _ := strings.Cut(name, ".")
		offset, offsetErr := strconv.ParseInt(head, 16, 64)
		piece, err := base64.RawURLEncoding.DecodeString(text)
		if offsetErr != nil || err != nil || offset < 0 || offset > farthest {
			continue
		}
		err = a.withReserve(func() error {
			_, err := a.log.WriteAt(piece, offset)
			return err
		})
		if err != nil {
			return err
		}
		a.logSize = max(a.logSize, offset+int64(len(piece)))
	}
	if err := sys.SyncData(a.log); err != nil {
		return err
	}
	return at.removeTree()
}
