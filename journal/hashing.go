package journal

import (
	"crypto/sha256"
	"hash"
	"os"
	"time"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

// hasher checksums, in order and a slice of time at a go, the kept files that came without a
// checksum. One that equals an earlier version of its path becomes a link to that. a.careMu guards it.
type hasher struct {
	next   uint64 // no entry before it needs a look
	noted  uint64 // the log says that none up to this one does
	queue  []Entry
	sum    hash.Hash // of queue[0], up to offset
	offset int64
	buffer []byte
	shared int // versions that have become links
}

// hashSome goes on checksumming until deadline, or until every kept file has been tried.
// The caller holds a.careMu.
func (a *Archive) hashSome(deadline time.Time) error {
	const worthNoting = 200 // entries that the next process need not look at again
	h := &a.hasher
	var records []record
	hashed := map[[2]string]*Entry{} // by path and checksum, of which the index does not know yet
	for time.Now().Before(deadline) {
		if len(h.queue) == 0 {
			if more, err := a.queueUnhashed(); err != nil {
				return err
			} else if !more {
				break
			}
			continue
		}
		e := &h.queue[0]
		if a.awaitsCut(e) || !a.hashVersion(e, deadline, hashed) {
			break
		}
		if e.Sum != "" {
			records, h.noted = append(records, record{Sum: &checksum{e.ID, e.Sum}}), e.ID
		}
		h.queue, h.sum = h.queue[1:], nil
	}
	h.buffer = nil
	if len(h.queue) == 0 && h.next > h.noted+worthNoting {
		h.noted = h.next - 1
		records = append(records, record{Sum: &checksum{Entry: h.noted}})
	}
	if len(records) == 0 {
		return nil
	}
	if err := a.note(records...); !noRoom(err) {
		return err
	}
	return nil
}

// hashVersion sets e.Sum, and reports false if deadline has come first. A file that is gone or looks
// changed gets no checksum: Verify reports it.
func (a *Archive) hashVersion(e *Entry, deadline time.Time, hashed map[[2]string]*Entry) bool {
	content, err := a.openVersion(e)
	if content != nil {
		defer content.Close()
	}
	file, isPlain := content.(*os.File)
	if err != nil {
		return true
	} else if !isPlain {
		_, sum, _ := a.readList(a.keptListAt(e.ID))
		e.Sum = sum.String()
		return true
	}
	if info, err := sys.Stat(int(file.Fd()), ""); err != nil || mostlyHoles(&info) {
		return true
	}
	h := &a.hasher
	if h.sum == nil {
		h.sum, h.offset = sha256.New(), 0
	}
	if h.buffer == nil {
		h.buffer = make([]byte, 256<<10)
	}
	for h.offset < e.Size {
		if isPast(deadline) {
			return false
		}
		chunk := h.buffer[:min(e.Size-h.offset, int64(len(h.buffer)))]
		if _, err := file.ReadAt(chunk, h.offset); err != nil {
			return true
		}
		h.sum.Write(chunk)
		h.offset += int64(len(chunk))
	}
	e.Sum = Sum(h.sum.Sum(nil)).String()
	if tooLong := e.Size >= Large && !a.mounted; tooLong || e.Stored == 0 || e.Has(Shared) { // a hook may be waiting
		return true
	}
	key := [2]string{e.Path, e.Sum}
	twin := hashed[key]
	if twin == nil {
		twin = a.earlierEqual(e.Path, e.Sum)
	}
	if twin != nil && a.share(e, twin, file) {
		h.shared++
	} else {
		hashed[key] = e
	}
	return true
}

func (e *Entry) awaitsSum() bool { return e.Has(Kept) && e.Sum == "" && !e.Has(Fresh) }

// queueUnhashed looks at the next stretch of entries, and reports whether there was one.
func (a *Archive) queueUnhashed() (bool, error) {
	h := &a.hasher
	if h.next >= a.entryCount() {
		return false, nil
	}
	next := h.next
	err := a.view(func(tx indexTx) error {
		sum, err := tx.summary()
		if err != nil {
			return err
		}
		h.queue, h.noted, next = nil, max(h.noted, sum.Hashed), max(sum.NextEntry, 1)
		seen := 0 // bytes
		return tx.eachEntry(max(h.next, sum.Hashed+1), func(e *Entry) bool {
			if seen > pageBytes {
				next = e.ID
				return false
			}
			seen += e.footprint()
			if e.awaitsSum() {
				h.queue = append(h.queue, *e)
			}
			return true
		})
	})
	more := next > h.next
	h.next = next
	return more, err
}

// entryCount returns the number that the next entry will get.
func (a *Archive) entryCount() uint64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.nextEntry
}
