package journal

import (
	"crypto/rand"
	"errors"
	"io"
	"os"

	"golang.org/x/sys/unix"
)

// ErrTooLarge means that a file is over the limit for copying, and the disk has no reflinks.
var ErrTooLarge = errors.New("too large to copy")

// NoLimit as a limit lets a file of any size be copied.
const NoLimit = -1

// copyBytes gives the empty file to the first size bytes of from: by reflink where the disk has
// them, else by a copy of at most limit bytes that keeps holes.
func copyBytes(to, from *os.File, size, limit int64) error {
	source, target := int(from.Fd()), int(to.Fd())
	var st unix.Stat_t
	if err := unix.Fstat(source, &st); err != nil || size == 0 {
		return err
	}
	if unix.IoctlFileClone(target, source) == nil {
		return to.Truncate(size)
	}
	if limit != NoLimit && min(size, st.Blocks*512) > limit {
		return ErrTooLarge
	}
	if st.Blocks*512 >= st.Size {
		return copyRange(to, from, 0, size)
	}
	for offset := int64(0); offset < size; {
		data, err := unix.Seek(source, offset, unix.SEEK_DATA)
		if errors.Is(err, unix.ENXIO) || err == nil && data >= size {
			break
		}
		if err == nil {
			offset, err = unix.Seek(source, data, unix.SEEK_HOLE)
		}
		if err != nil { // the disk cannot tell holes from data
			return copyRange(to, from, 0, size)
		}
		if err := copyRange(to, from, data, min(offset, size)); err != nil {
			return err
		}
	}
	return to.Truncate(size)
}

func copyRange(to, from *os.File, offset, end int64) error {
	for offset < end {
		in, out := offset, offset
		n, err := unix.CopyFileRange(int(from.Fd()), &in, int(to.Fd()), &out, int(min(end-offset, 1<<30)), 0)
		if noRoom(err) {
			return err
		}
		if err != nil || n == 0 {
			_, err := io.CopyN(io.NewOffsetWriter(to, offset), io.NewSectionReader(from, offset, end-offset), end-offset)
			return err
		}
		offset += int64(n)
	}
	return nil
}

// draft is a finished copy in the scratch folder, on its way to kept/.
type draft struct {
	Location
}

// draftCopy copies the file at source, which m describes. With durable, the copy is synced.
func (a *Archive) draftCopy(source Location, m *Meta, limit int64, durable bool) (draft, error) {
	from, err := source.Reopen(unix.O_RDONLY)
	if err != nil {
		return draft{}, err
	}
	defer from.Close()
	d := draft{Location{a.scratch, "copy-" + rand.Text()}}
	err = d.Make(m, func(to *os.File) error {
		a.giveToOwner(int(to.Fd()))
		if err := errors.Join(a.step("copy: write"), copyBytes(to, from, m.Size, limit)); err != nil {
			return err
		}
		if err := d.SetMtime(m.Mtime); err != nil || !durable || m.Size == 0 {
			return err
		}
		return errors.Join(a.step("copy: sync"), to.Sync())
	})
	return d, err
}

// discard removes d, unless it has gone to kept/.
func (d draft) discard() {
	if d.Name != "" {
		_ = unix.Unlinkat(d.Dir, d.Name, 0) // what stays is cleared at Close
	}
}
