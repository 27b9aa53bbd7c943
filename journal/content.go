package journal

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/keepfs/keepfs/journal/internal/pieces"
	"github.com/keepfs/keepfs/journal/internal/sys"
)

// ErrOutOfTime means that a deadline has come before the end of a file.
var ErrOutOfTime = pieces.ErrOutOfTime

// errDamaged means that a kept file no longer has the bytes that were kept.
var errDamaged = errors.New("its kept copy is damaged")

// errUnsure comes with an open file: it may be whole, as after a copy of the project.
var errUnsure = errors.New("its kept copy has another mtime than was recorded, and no checksum, so it may have been changed")

// Content is the bytes of a version or a copy, however they are stored. It is not safe for concurrent use.
type Content interface {
	io.ReaderAt
	io.Closer
}

// Sum is the SHA-256 of what holds some bytes: the plain file, or the list of its pieces. Zero is none.
type Sum [sha256.Size]byte

// String returns s as Entry.Sum has it.
func (s Sum) String() string {
	if s == (Sum{}) {
		return ""
	}
	return hex.EncodeToString(s[:])
}

// ParseSum is the reverse of Sum.String. It reports false for anything but a checksum.
func ParseSum(text []byte) (sum Sum, ok bool) {
	if len(text) != hex.EncodedLen(len(sum)) {
		return Sum{}, false
	}
	_, err := hex.Decode(sum[:], text)
	return sum, err == nil
}

// SameStart reports whether file and kept begin with the same size bytes. It reads no holes.
// Unless deadline is zero, it fails then with ErrOutOfTime.
func SameStart(file, kept io.ReaderAt, size int64, deadline time.Time) (bool, error) {
	return pieces.Equal(file, kept, size, deadline)
}

// stored is where some bytes are: in a plain file, or else in a list. A file that has been cut
// loses its name only once its list has one, so they are tried in that order.
type stored struct{ plain, list Location }

func (a *Archive) versionAt(id uint64) stored { return stored{a.keptAt(id), a.keptListAt(id)} }

func (s stored) exists() bool { return s.plain.exists() || s.list.exists() }

// remove really deletes s, and reports whether that may have left pieces to collect.
func (s stored) remove() (wasList bool, err error) {
	err = s.plain.removeTree()
	if !s.list.exists() {
		return false, err
	}
	return true, errors.Join(err, s.list.Remove())
}

// openKept opens the version of entry id. Every read of one goes through it or openChecked.
func (a *Archive) openKept(id uint64) (Content, error) {
	file, err := a.keptAt(id).Reopen(os.O_RDONLY)
	if errors.Is(err, syscall.ENOENT) {
		return a.openKeptList(id)
	} else if err != nil {
		return nil, err
	}
	return file, nil
}

// openChecked opens s, if it has size bytes with the checksum sum. Without one, a plain file has to
// have mtime, unless that is zero. Pieces are checked as they are read. With errUnsure, s is open too.
func (a *Archive) openChecked(s stored, size int64, sum string, mtime time.Time) (Content, error) {
	file, err := s.plain.Reopen(os.O_RDONLY)
	if errors.Is(err, syscall.ENOENT) {
		return a.openCheckedList(s.list, size, sum)
	} else if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	switch {
	case err != nil:
	case !info.Mode().IsRegular() || info.Size() < size:
		err = errDamaged
	case sum != "":
		var found Sum
		found, err = sumOf(file, size, time.Time{})
		if err == nil && found.String() != sum {
			err = errDamaged
		}
	// A longer file has been appended to, which leaves the version whole.
	case info.Size() == size && size > 0 && !mtime.IsZero() && !info.ModTime().Equal(mtime):
		return file, errUnsure
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

func (a *Archive) openCheckedList(at Location, size int64, sum string) (Content, error) {
	list, found, err := a.readList(at)
	wrongSum := sum != "" && found.String() != sum
	switch {
	case errors.Is(err, syscall.ENOENT):
		return nil, fmt.Errorf("its kept copy is missing from the archive: %w", err)
	case err != nil:
		return nil, err
	case list.Size() != size, wrongSum:
		return nil, errDamaged
	}
	return a.lists.store.Open(list.Layout()), nil
}

// openVersion is openChecked for the version that e keeps.
func (a *Archive) openVersion(e *Entry) (Content, error) {
	return a.openChecked(a.versionAt(e.ID), e.Size, e.Sum, e.Mtime)
}

// soundPieces remembers the pieces that have been checked, since many versions share each.
type soundPieces map[pieces.Piece]bool

// check finishes what openChecked has begun, and closes content.
func (sound soundPieces) check(content Content, err error) error {
	if content == nil {
		return err
	}
	defer content.Close()
	if reader, isList := content.(*pieces.Reader); isList {
		return reader.Check(sound)
	}
	return err
}

// copyOut makes at at a file with the first size bytes of from. limit and perm are as for cloneOrCopy.
func copyOut(at Location, from Content, size, limit int64, perm uint32) (cloned bool, err error) {
	if reader, isList := from.(*pieces.Reader); isList {
		return false, at.Make(&Meta{Mode: typeRegular}, func(to *os.File) error { return reader.CopyTo(to, size) })
	}
	return cloneOrCopy(at, from.(*os.File), size, limit, perm, nil)
}

// mostlyHoles reports whether a checksum of a file would take far longer than a copy.
func mostlyHoles(info *sys.Info) bool { return info.Size > 4*info.Stored+(64<<20) }

var sumBuffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

// sumOf returns the checksum of the first size bytes of file. Unless deadline is zero, it fails then with ErrOutOfTime.
func sumOf(file *os.File, size int64, deadline time.Time) (Sum, error) {
	const stretch = 16 << 20
	sum, buffer := sha256.New(), sumBuffers.Get().(*[256 << 10]byte)
	defer sumBuffers.Put(buffer)
	for offset := int64(0); offset < size; offset += stretch {
		if offset > 0 && isPast(deadline) {
			return Sum{}, ErrOutOfTime
		}
		if _, err := io.CopyBuffer(sum, io.NewSectionReader(file, offset, min(stretch, size-offset)), buffer[:]); err != nil {
			return Sum{}, err
		}
	}
	return Sum(sum.Sum(nil)), nil
}
