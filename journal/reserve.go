package journal

import (
	"os"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

// The reserve is a file of unused blocks, given up bit by bit so that deleting and pruning still
// work on a full disk.
const (
	reserveInUse  = 8 << 20 // about 50,000 deletions
	reserveAtRest = 256 << 10
	reserveStep   = 64 << 10
)

func noRoom(err error) bool {
	return sys.NoRoom(err)
}

// fillReserve brings the reserve to size, as far as the disk allows.
func (a *Archive) fillReserve(size int64) {
	file, err := a.openFile(reserveName, os.O_WRONLY|os.O_CREATE)
	if err != nil {
		return
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return
	}
	free, _ := a.diskSpace()
	// A smaller reserve is no failure: it is only needed once the disk is full.
	if grown := min(size, info.Size()+free/2); info.Size() > size {
		_ = file.Truncate(size)
	} else if grown > info.Size() {
		_ = sys.Allocate(file, info.Size(), grown)
	}
}

// spendReserve frees some of the reserve, and reports whether there was any.
func (a *Archive) spendReserve() bool {
	file, err := a.openFile(reserveName, os.O_WRONLY)
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	return err == nil && info.Size() > 0 && file.Truncate(max(info.Size()-reserveStep, 0)) == nil
}

// withReserve runs a small write, spending the reserve until it fits.
func (a *Archive) withReserve(write func() error) error {
	for {
		if err := write(); !noRoom(err) || !a.spendReserve() {
			return err
		}
	}
}

func (a *Archive) diskSpace() (free, total int64) { return sys.Space(a.dir) }
