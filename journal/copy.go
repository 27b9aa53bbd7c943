package journal

import (
	"crypto/rand"
	"os"

	"github.com/keepfs/keepfs/journal/internal/pieces"
	"github.com/keepfs/keepfs/journal/internal/sys"
)

// ErrTooLarge means that a copy would add more than its limit, and the disk has no clones.
var ErrTooLarge = pieces.ErrOverLimit

// NoLimit as a limit lets a file of any size be copied.
const NoLimit = -1

// CloneOnly as a limit lets a file be cloned, but not copied.
const CloneOnly = 0

// cloneOrCopy makes at at a file with the first size bytes of from: a clone where the disk has
// them, else a copy of at most limit bytes that keeps holes. finish, if not nil, has the last word
// on the open file. perm are permissions that it may have from the start. A failure leaves nothing.
func cloneOrCopy(at Location, from *os.File, size, limit int64, perm uint32, finish func(*os.File) error) (cloned bool, err error) {
	info, err := sys.Stat(int(from.Fd()), "")
	if err != nil {
		return false, err
	}
	to, cloned, err := sys.Clone(at.Dir, at.Name, from, perm)
	switch {
	case err != nil:
		return false, err
	case cloned:
		// Even at the size that it has, truncating would give it a last block of its own.
		if clone, statErr := to.Stat(); statErr != nil || clone.Size() != size {
			err = to.Truncate(size)
		}
	case limit == CloneOnly && size > 0:
		err = ErrTooLarge
	case limit != NoLimit && min(size, info.Stored) > limit:
		err = ErrTooLarge
	default:
		err = sys.Copy(to, from, &info, size)
	}
	if err == nil && finish != nil {
		err = finish(to)
	}
	return cloned, at.closeNew(to, err)
}

// draft is a finished copy in the scratch folder, on its way to kept/.
type draft struct {
	Location
}

// draftCopy copies the file at source, which m describes. With durable, the copy is synced.
func (a *Archive) draftCopy(source Location, m *Meta, limit int64, durable bool) (draft, error) {
	from, err := source.Reopen(os.O_RDONLY)
	if err != nil {
		return draft{}, err
	}
	defer from.Close()
	d := draft{Location{a.scratch, "copy-" + rand.Text()}}
	err = a.attempt("copy: write", func() error {
		_, err := cloneOrCopy(d.Location, from, m.Size, limit, 0, func(to *os.File) error {
			a.giveToOwner(int(to.Fd()))
			if !durable || m.Size == 0 {
				return nil
			}
			return a.attempt("copy: sync", to.Sync)
		})
		return err
	})
	if err == nil {
		err = d.SetMtime(m.Mtime)
	}
	if err != nil {
		d.discard()
	}
	return d, err
}

// discard removes d, unless it has gone to kept/.
func (d draft) discard() {
	if d.Name != "" {
		_ = d.Remove() // what stays is cleared at Close
	}
}
