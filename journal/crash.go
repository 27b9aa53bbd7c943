package journal

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// OrphanFolder is the made-up folder of kept files whose path is unknown.
const OrphanFolder = "keepfs-orphans"

// catchUp brings log, index and kept files into agreement. mode is how the archive was left.
func (a *Archive) catchUp(mode uint32) error {
	info, err := a.log.Stat()
	if err != nil {
		return err
	}
	a.logSize = info.Size()
	if err := a.replayCopies(); err != nil {
		return fmt.Errorf("complete the log: %w", err)
	}
	if err := a.settleCurrent(); err != nil {
		return err
	}
	if _, first, _ := newLogReader(a.log, 0, a.logSize).next(); a.brandNew(first) {
		a.nextEntry, a.nextEvent, a.blank = 1, 1, true
		return nil
	}
	folded := a.adoptIndex(mode != modeInUse)
	if folded > a.logSize && !a.readOnly {
		a.findings = append(a.findings, "the log was cut short, and has been written again from the index")
		a.logSize = folded
		if err := a.compact(rewrite{}); err != nil {
			return err
		}
	} else if !a.readOnly {
		if err := a.settleLastChange(folded); err != nil {
			return err
		}
	}
	sum, err := a.summary()
	if err != nil {
		return err
	}
	a.nextEntry, a.nextEvent = max(sum.NextEntry, 1), max(sum.NextEvent, 1)
	if a.readOnly || mode == modeAtRest && len(a.findings) == 0 {
		return nil
	}
	if sum.Mounted {
		if err := a.noteUnmount(info.ModTime()); err != nil {
			return err
		}
	}
	if err := a.clearScratch(); err != nil {
		return err
	}
	return a.sweep()
}

// brandNew reports whether the archive has only its first line, and so needs no index yet.
func (a *Archive) brandNew(first []byte) bool {
	r, err := parseRecord(first)
	if err != nil || r.Start == nil || r.Start.NextEntry > 1 || int64(len(first)) != a.logSize {
		return false
	}
	kept, err := listFolder(a.kept)
	return err == nil && len(kept) == 0
}

// settleLastChange cuts from the log a torn line, and the last change if it was never made.
func (a *Archive) settleLastChange(folded int64) error {
	type line struct {
		entry  *Entry
		offset int64
	}
	var last [2]line
	reader := newLogReader(a.log, folded, a.logSize)
	for {
		offset := reader.offset
		r, _, err := reader.next()
		if errors.Is(err, io.EOF) {
			break
		} else if errors.Is(err, errBadLine) {
			r.Entry = nil
		} else if err != nil {
			return err
		}
		last = [2]line{{r.Entry, offset}, last[0]}
	}
	end := reader.offset
	for i, l := range last {
		if l.entry == nil || i > 0 && (l.entry.Op != Replace || last[0].entry.Op != Rename) || a.wasMade(l.entry) {
			break
		}
		// The original is still in place, so anything kept is a spare link or copy.
		if err := a.keptAt(l.entry.ID).removeTree(); err != nil {
			return err
		}
		end = l.offset
	}
	if end == a.logSize {
		return nil
	}
	a.logSize = end
	return a.log.Truncate(end)
}

// wasMade reports whether e's change was made. In doubt, it was: that keeps whatever there is.
func (a *Archive) wasMade(e *Entry) bool {
	path := e.Path
	switch e.Op {
	case Create, Chmod:
		return true
	case Write, Truncate:
		kept, err := a.keptAt(e.ID).stat()
		if !e.Has(Kept) || err != nil {
			return !e.Has(Kept)
		}
		if kept.Inode != e.Inode || a.apart { // a copy; else Shorten's link
			return true
		}
	case Rename:
		path = e.From
	default:
		if a.unsettled && e.Has(Kept) && a.neverTakenIn(e) {
			return false
		}
	}
	now, err := a.statLive(path)
	return err != nil || now.Inode != e.Inode || !now.IsDir() && (now.Size != e.Size || !now.Mtime.Equal(e.Mtime))
}

// neverTakenIn reports whether kept/ shows that the file of e has not left the project, which may
// have changed it since: it is not there, or only by the link that comes before its replacement.
func (a *Archive) neverTakenIn(e *Entry) bool {
	kept, err := a.keptAt(e.ID).stat()
	if err != nil {
		return errors.Is(err, syscall.ENOENT)
	}
	return e.Op == Replace && !a.apart && kept.Inode == e.Inode && kept.Links > e.Links
}

func (a *Archive) statLive(path string) (Meta, error) {
	at, err := Locate(a.root, path)
	if err != nil {
		return Meta{}, err
	}
	defer at.Close()
	info, err := at.Info()
	return info.Meta, err
}

// strays lists the files in kept/ that no entry keeps: those that a prune was about to remove,
// and orphans, of which the log knows nothing.
func (a *Archive) strays() (pruned, orphans []string, err error) {
	// Listed first: a file that is there by now has its entry in the log by now.
	names, err := listFolder(a.kept)
	if err != nil {
		return nil, nil, err
	}
	err = a.view(func(tx indexTx) error {
		pruned, orphans = nil, nil
		for _, name := range names {
			id, _ := strconv.ParseUint(name, 10, 64)
			e, found, err := tx.entry(id)
			switch {
			case err != nil:
				return err
			case found && e.Has(Pruned):
				pruned = append(pruned, name)
			case !found || !e.Has(Kept):
				orphans = append(orphans, name)
			}
		}
		return nil
	})
	return pruned, orphans, err
}

// sweep finishes an interrupted prune and adopts orphans.
func (a *Archive) sweep() error {
	pruned, orphans, err := a.strays()
	for _, name := range pruned {
		err = errors.Join(err, Location{a.kept, name}.removeTree())
	}
	if err != nil || len(orphans) == 0 {
		return err
	}
	slices.Sort(orphans)
	event, err := a.BeginEvent(Event{Time: time.Now(), Command: "(files found in the archive without a record)"})
	if err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, name := range orphans {
		if id, err := strconv.ParseUint(name, 10, 62); err == nil {
			a.nextEntry = max(a.nextEntry, id+1)
		}
	}
	for _, name := range orphans {
		at := Location{a.kept, name}
		info, err := at.Info()
		if err != nil || !info.IsRegular() {
			continue
		}
		e := Entry{Event: event, Op: Unlink, Flags: Kept | Orphan, Path: OrphanFolder + "/" + name, Meta: info.Meta}
		if err := a.commit(func() error { return a.takeIn(at, e.ID) }, record{Entry: &e}); err != nil {
			return err
		}
	}
	return nil
}
