package journal

import (
	"bytes"
	"errors"
	"io"
	"maps"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

const (
	// foldBatch and foldBytes bound a transaction, whose pages bbolt holds in memory until it ends.
	foldBatch = 10_000
	foldBytes = 4 << 20
	// maxPathKey keeps keys within bbolt's limit. Readers check an entry's own path anyway.
	maxPathKey = 2048
	// recordCost is what an entry takes in log and index, so that empty files count too.
	recordCost = 512
)

// fold brings x up to the end of the log.
func (a *Archive) fold(x *index) error {
	end := a.logEnd()
	if x.folded >= max(end, 1) {
		return nil
	}
	sum, err := x.summary()
	if x.folded = sum.Offset; err != nil || x.folded >= max(end, 1) {
		return err
	}
	if !a.readOnly && !x.inMemory {
		if err := a.attempt("index: fold", func() error { return sys.OrderData(a.log) }); err != nil {
			return err
		}
	}
	return x.fold(newLogReader(a.log, sum.Offset, end))
}

func (x *index) fold(reader *logReader) error {
	for more := true; more; {
		err := x.guarded(func() error {
			return x.db.Update(func(tx *bolt.Tx) (err error) {
				more, err = foldSome(indexTx{tx, x}, reader)
				return err
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// folder applies a batch of records to the index.
type folder struct {
	tx       indexTx
	sum      summary
	events   map[uint64]*Event
	pathKeys [][]byte
	written  int  // bytes of entries
	damaged  bool // a line has been lost since the last entry
}

func foldSome(tx indexTx, reader *logReader) (more bool, err error) {
	f := folder{tx: tx, events: map[uint64]*Event{}}
	f.sum, err = tx.summary()
	if err != nil {
		return false, err
	}
	for _, name := range allBuckets() {
		if _, err := tx.CreateBucketIfNotExists([]byte(name)); err != nil {
			return false, err
		}
	}
	tx.bucket(entriesBucket).FillPercent = 0.95 // numbers only grow
	more = true
	for n := 0; n < foldBatch && f.written < foldBytes && more; n++ {
		r, line, err := reader.next()
		switch {
		case errors.Is(err, io.EOF):
			more = false
		case errors.Is(err, errBadLine):
			f.damaged = true
			f.sum.Horizon = latest(f.sum.Horizon, f.sum.Last.Add(time.Nanosecond))
		case err != nil:
			return false, err
		default:
			if err := f.apply(&r, line); err != nil {
				return false, err
			}
		}
	}
	f.sum.Offset, f.sum.Version = reader.offset, indexVersion
	return more, f.flush()
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func (f *folder) apply(r *record, line []byte) error {
	switch {
	case r.Entry != nil:
		return f.addEntry(r.Entry, line)
	case r.Start != nil:
		f.sum.start = *r.Start
	case r.Event != nil:
		f.events[r.Event.ID] = r.Event
	case r.Amend != nil:
		return f.amend(r.Amend)
	case r.Sum != nil:
		f.sum.Hashed = max(f.sum.Hashed, r.Sum.Entry)
		return f.change(r.Sum.Entry, func(e *Entry) error {
			if e.Has(Kept) && r.Sum.SHA256 != "" {
				e.Sum = r.Sum.SHA256
			}
			return nil
		})
	case r.Measured != nil:
		f.sum.Saved = r.Measured.Saved
	case r.Gone != nil:
		f.sum.Saved = 0
		for _, id := range r.Gone.Entries {
			if err := f.change(id, func(e *Entry) error { return f.lose(e, parseFlags(r.Gone.Why)) }); err != nil {
				return err
			}
		}
	case r.Dismiss != nil:
		for _, id := range r.Dismiss {
			if err := f.change(id, func(e *Entry) error { e.Flags |= Dismissed; return nil }); err != nil {
				return err
			}
		}
	case r.Session != nil:
		f.sum.Mounted = r.Session.Mounted
		return f.push(sessionsBucket, frameJSON(nil, r.Session))
	case r.Retained != nil:
		f.sum.Retained = *r.Retained
	case r.Run != nil:
		return f.push(runsBucket, frameJSON(nil, r.Run))
	case r.Mark != nil:
		return f.tx.bucket(marksBucket).Put(key(r.Mark.ID), frameJSON(nil, r.Mark))
	}
	return nil
}

func (f *folder) addEntry(e *Entry, line []byte) error {
	if e.ID < f.sum.NextEntry && f.tx.bucket(entriesBucket).Get(key(e.ID)) != nil {
		return nil // a line that damage has doubled
	}
	event, err := f.event(e.Event, e.Time)
	if err != nil {
		return err
	}
	if f.damaged {
		f.sum.Horizon, f.damaged = latest(f.sum.Horizon, e.Time), false
		event.Dropped++
	}
	event.add(e)
	if f.sum.Hashed+1 >= f.sum.NextEntry && !e.awaitsSum() {
		f.sum.Hashed = max(f.sum.Hashed, e.ID)
	}
	f.sum.Entries++
	f.sum.NextEntry, f.sum.Last = max(f.sum.NextEntry, e.ID+1), e.Time
	f.sum.Newest = latest(f.sum.Newest, e.Time)
	f.sum.Setback = max(f.sum.Setback, f.sum.Newest.Sub(e.Time))
	if e.Has(Kept) {
		f.sum.count(e, 1)
	}
	f.pathKeys = append(f.pathKeys, pathKey(e.Path, e.ID))
	if e.From != "" {
		f.pathKeys = append(f.pathKeys, pathKey(e.From, e.ID))
	}
	return f.putEntry(e.ID, line)
}

func (f *folder) putEntry(id uint64, line []byte) error {
	f.written += len(line)
	f.tx.touch(len(line))
	return f.tx.bucket(entriesBucket).Put(key(id), line)
}

// count adds n times the version that e keeps.
func (sum *summary) count(e *Entry, n int) {
	sum.Versions += n
	sum.Stored += int64(n) * e.cost()
	if e.Has(Orphan) {
		sum.Orphans += n
	}
}

func (e *Entry) cost() int64 { return e.Stored + recordCost }

func pathKey(path string, id uint64) []byte {
	return append(append([]byte(path[:min(len(path), maxPathKey)]), 0), key(id)...)
}

// event returns an event for changing. One whose own line is lost gets a stand-in.
func (f *folder) event(id uint64, at time.Time) (*Event, error) {
	if event := f.events[id]; event != nil {
		return event, nil
	}
	event, found, err := f.tx.event(id)
	if !found {
		event = Event{ID: id, Time: at, Command: "(unknown command)"}
	}
	f.events[id] = &event
	return &event, err
}

func (f *folder) amend(change *amendment) error {
	event, err := f.event(change.Event, change.End)
	event.End = latest(event.End, change.End)
	if change.Program != "" {
		event.Program = change.Program
	}
	if change.Command != "" {
		event.Command, event.Starter, event.Prompt = change.Command, change.Starter, change.Prompt
	}
	if change.Pinned != nil {
		event.Pinned = *change.Pinned
	}
	event.UndoneBy = max(event.UndoneBy, change.UndoneBy)
	if change.UndeletedBy != 0 {
		event.UndeletedBy, event.Partly = change.UndeletedBy, change.Partly
	}
	return err
}

func (f *folder) change(id uint64, edit func(*Entry) error) error {
	e, found, err := f.tx.entry(id)
	if !found {
		return err
	}
	return errors.Join(edit(&e), f.putEntry(id, appendEntry(nil, &e)))
}

// lose marks e's version as no longer kept.
func (f *folder) lose(e *Entry, why Flags) error {
	if !e.Restorable() {
		return nil
	}
	if e.Has(Kept) {
		f.sum.count(e, -1)
	}
	e.forget(why)
	event, err := f.event(e.Event, e.Time)
	if why != Moved && (!e.Routine() || event.Recovery) {
		event.Tally.Gone++
	}
	return err
}

// forget takes from e everything that tells of its file's content.
func (e *Entry) forget(why Flags) {
	e.Flags = e.Flags&^Kept | why
	e.Sum, e.Target, e.Xattrs = "", "", nil
}

func (f *folder) push(name string, line []byte) error {
	bucket := f.tx.bucket(name)
	sequence, err := bucket.NextSequence()
	return errors.Join(err, bucket.Put(key(sequence), line))
}

func (f *folder) flush() error {
	var err error
	// In order, because bbolt inserts into the middle of an unsplit node in linear time.
	slices.SortFunc(f.pathKeys, bytes.Compare)
	paths := f.tx.bucket(pathsBucket)
	if len(f.pathKeys) > foldBatch/10 {
		paths.FillPercent = 0.9 // half as many pages to write
	}
	for _, k := range f.pathKeys {
		err = errors.Join(err, paths.Put(k, nil))
	}
	for _, id := range slices.Sorted(maps.Keys(f.events)) {
		event := f.events[id]
		f.sum.NextEvent = max(f.sum.NextEvent, id+1)
		err = errors.Join(err, f.tx.bucket(eventsBucket).Put(key(id), frameEvent(event)))
	}
	return errors.Join(err, f.tx.bucket(metaBucket).Put([]byte("summary"), frameJSON(nil, &f.sum)))
}
