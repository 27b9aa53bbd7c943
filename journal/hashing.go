package journal

import (
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"time"
)

// hasher checksums kept files in order, a slice of time at a go. a.careMu guards it.
type hasher struct {
	next   uint64 // no entry before it needs a look
	queue  []Entry
	sum    hash.Hash // of queue[0], up to offset
	offset int64
}

// hashSome goes on checksumming until deadline, or until every kept file has been tried.
// The caller holds a.careMu.
func (a *Archive) hashSome(deadline time.Time) error {
	h := &a.hasher
	var records []record
	var buffer []byte
	for time.Now().Before(deadline) {
		if len(h.queue) == 0 {
			if more, err := a.queueUnhashed(); err != nil {
				return err
			} else if !more {
				break
			}
			continue
		}
		if buffer == nil {
			buffer = make([]byte, 256<<10)
		}
		e := &h.queue[0]
		if h.sum == nil {
			h.sum, h.offset = sha256.New(), 0
		}
		// A file that is gone or looks changed gets no checksum: Verify reports it.
		file, err := a.openChecked(e)
		for err == nil && h.offset < e.Size && time.Now().Before(deadline) {
			chunk := buffer[:min(e.Size-h.offset, int64(len(buffer)))]
			_, err = file.ReadAt(chunk, h.offset)
			h.sum.Write(chunk)
			h.offset += int64(len(chunk))
		}
		file.Close()
		if err == nil && h.offset < e.Size {
			break
		}
		if err == nil {
			records = append(records, record{Sum: &checksum{e.ID, hex.EncodeToString(h.sum.Sum(nil))}})
		}
		h.queue, h.sum = h.queue[1:], nil
	}
	if len(records) == 0 {
		return nil
	}
	if err := a.note(records...); !noRoom(err) {
		return err
	}
	return nil
}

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
		h.queue, next = nil, max(sum.NextEntry, 1)
		seen := 0 // bytes
		return tx.eachEntry(max(h.next, sum.Hashed+1), func(e *Entry) bool {
			if seen > pageBytes {
				next = e.ID
				return false
			}
			seen += e.footprint()
			if e.Has(Kept) && e.Sum == "" && !e.Has(Fresh) {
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
