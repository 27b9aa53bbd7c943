package journal

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

// maxUnsynced is how many kept files Sync flushes one by one. Beyond it, it flushes the disk.
const maxUnsynced = 64

func syncsWholeDisk(files int) bool { return files > maxUnsynced && sys.CanSyncDisk }

// commit appends records and then makes change, if any. If either fails, the records are taken
// back. The caller holds a.mu.
func (a *Archive) commit(change func() error, records ...record) error {
	if a.readOnly {
		return ErrReadOnly
	}
	if a.closed {
		return os.ErrClosed
	}
	for {
		next, now := a.nextEntry, time.Now()
		a.line = a.line[:0]
		for _, r := range records {
			if r.Entry != nil {
				r.Entry.ID, r.Entry.Time = next, now
				next++
			}
			a.line = r.appendTo(a.line)
		}
		copied := len(a.copies.names)
		err := a.attempt("log: append", func() error {
			_, err := a.log.WriteAt(a.line, a.logSize)
			return err
		})
		if err == nil && slices.ContainsFunc(records, record.vital) {
			err = a.attempt("log: copy", a.copyLines)
		}
		if err == nil && change != nil {
			err = change()
		}
		if err == nil {
			a.logSize += int64(len(a.line))
			if next > a.nextEntry {
				a.nextEntry, a.lastChange = next, now
			}
			a.noteUnsynced(records)
			return nil
		}
		if undoErr := errors.Join(a.copies.dropFrom(copied), a.log.Truncate(a.logSize)); undoErr != nil {
			return errors.Join(err, undoErr)
		}
		if errors.Is(err, errNumberTaken) {
			a.nextEntry++
		} else if !noRoom(err) || !a.spendReserve() {
			return err
		}
	}
}

// note appends records that describe no change to the project.
func (a *Archive) note(records ...record) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.commit(nil, records...)
}

func (a *Archive) noteUnsynced(records []record) {
	for _, r := range records {
		e := r.Entry
		a.blank = a.blank && e == nil && r.Mark == nil
		if e != nil && a.mayBeCut(e) {
			a.uncut = append(a.uncut, *e)
		}
		if e == nil || !e.Destroys() && e.Op != Rename || e.Has(Fresh) {
			continue
		}
		a.urgent = true
		// An old mtime does not show that the bytes are on the disk: tar and cp -p back-date files.
		if e.Has(Kept) && !syncsWholeDisk(len(a.unsynced)) {
			a.unsynced = append(a.unsynced, e.ID)
		}
	}
}

// Sync makes durable every version kept so far, transient ones aside, with its path.
func (a *Archive) Sync() error {
	a.syncMu.Lock()
	defer a.syncMu.Unlock()
	a.mu.Lock()
	unsynced := a.unsynced
	a.unsynced = nil
	a.mu.Unlock()
	if syncsWholeDisk(len(unsynced)) {
		return errors.Join(sys.SyncDisk(a.kept), a.syncPaths())
	}
	var failed error
	for _, id := range unsynced {
		failed = errors.Join(failed, a.keptAt(id).sync())
	}
	if len(unsynced) > 0 {
		failed = errors.Join(failed, sys.Drain(a.kept))
	}
	return errors.Join(failed, a.syncPaths())
}

// syncUrgent makes durable every line that matters. The caller holds a.syncMu.
func (a *Archive) syncUrgent() error { return errors.Join(a.syncPaths(), a.flushCopies()) }

// syncPaths syncs the log if it has paths of lost or renamed files that the disk lacks. The caller
// holds a.syncMu.
func (a *Archive) syncPaths() error {
	a.mu.Lock()
	urgent := a.urgent
	a.urgent = false
	a.mu.Unlock()
	if !urgent {
		return nil
	}
	err := errors.Join(sys.SyncData(a.log), sys.SyncFolder(a.kept))
	if err != nil {
		a.mu.Lock()
		a.urgent = true
		a.mu.Unlock()
	}
	return err
}

// noteDurably is note, for records that a power cut must not take back.
func (a *Archive) noteDurably(records ...record) error {
	if err := a.note(records...); err != nil {
		return err
	}
	return a.syncLog()
}

// syncLog makes the log durable.
func (a *Archive) syncLog() error {
	a.syncMu.Lock()
	defer a.syncMu.Unlock()
	return sys.SyncData(a.log)
}

func (a *Archive) logEnd() int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.logSize
}

// logReader reads the records in a stretch of a log.
type logReader struct {
	lines  *bufio.Reader
	offset int64 // just past the last line read
}

func newLogReader(log io.ReaderAt, from, to int64) *logReader {
	return &logReader{bufio.NewReaderSize(io.NewSectionReader(log, from, to-from), 64<<10), from}
}

// next returns the next record and its line, errBadLine for a damaged one, and io.EOF at the end.
// A last line without a newline is torn, and is not read.
func (r *logReader) next() (record, []byte, error) {
	line, err := r.lines.ReadBytes('\n')
	if err != nil {
		return record{}, nil, err
	}
	r.offset += int64(len(line))
	// A power cut can leave a run of zeros where lines were, with a whole line after it.
	line = line[bytes.LastIndexByte(line, 0)+1:]
	parsed, err := parseRecord(line)
	return parsed, line, err
}
