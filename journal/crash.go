package journal

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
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
	lists, listsErr := a.listNames()
	return err == nil && listsErr == nil && len(kept) == 0 && !slices.ContainsFunc(lists, isNumber)
}

func isNumber(name string) bool {
	_, err := strconv.ParseUint(name, 10, 64)
	return err == nil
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
	if a.keptListAt(e.ID).exists() { // a copy, or else cut long after
		return true
	}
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

// strays lists the files in kept/ and lists/ that no entry needs: those that a prune or the cutter
// was about to remove, and orphans, of which the log knows nothing.
func (a *Archive) strays() (spent, orphans []Location, err error) {
	// Listed first: a file that is there by now has its entry in the log by now.
	names, err := listFolder(a.kept)
	lists, listsErr := a.listNames()
	if err := errors.Join(err, listsErr); err != nil {
		return nil, nil, err
	}
	slices.Sort(lists)
	files := make([]Location, 0, len(names)+len(lists))
	for _, name := range names {
		files = append(files, Location{a.kept, name})
	}
	for _, name := range lists {
		if isNumber(name) {
			files = append(files, a.listAt(name))
		}
	}
	err = a.view(func(tx indexTx) error {
		spent, orphans = nil, nil
		for _, at := range files {
			id, _ := strconv.ParseUint(at.Name, 10, 64)
			e, found, err := tx.entry(id)
			_, hasList := slices.BinarySearch(lists, at.Name)
			switch {
			case err != nil:
				return err
			case found && e.Has(Pruned):
				spent = append(spent, at)
			case !found || !e.Has(Kept):
				orphans = append(orphans, at)
			case hasList && at.Dir == a.kept && a.hasBeenCut(&e):
				spent = append(spent, at)
			}
		}
		return nil
	})
	return spent, orphans, err
}

// hasBeenCut reports whether e's list stands for its plain file, which is there too.
func (a *Archive) hasBeenCut(e *Entry) bool {
	file, err := a.keptAt(e.ID).Reopen(os.O_RDONLY)
	if err != nil {
		return false
	}
	defer file.Close()
	list, err := a.openCheckedList(a.keptListAt(e.ID), e.Size, e.Sum)
	if (soundPieces{}).check(list, err) != nil {
		return false
	}
	same, _ := SameStart(file, list, e.Size, time.Time{})
	return same
}

// sweep finishes an interrupted prune, adopts orphans, and frees the pieces that nothing needs.
func (a *Archive) sweep() error {
	spent, orphans, err := a.strays()
	for _, at := range spent {
		err = errors.Join(err, at.removeTree())
	}
	if err == nil && len(orphans) > 0 {
		err = a.adopt(orphans)
	}
	if err != nil {
		return err
	}
	return a.collect(false)
}

func (a *Archive) adopt(orphans []Location) error {
	slices.SortFunc(orphans, func(one, other Location) int { return strings.Compare(one.Name, other.Name) })
	event, err := a.BeginEvent(Event{Time: time.Now(), Command: "(files found in the archive without a record)"})
	if err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, at := range orphans {
		if id, err := strconv.ParseUint(at.Name, 10, 62); err == nil {
			a.nextEntry = max(a.nextEntry, id+1)
		}
	}
	for _, at := range orphans {
		info, err := at.Info()
		if err != nil || !info.IsRegular() {
			continue
		}
		if at.Dir == a.lists.dir {
			list, _, _ := a.readList(at) // Verify reports a damaged one
			info.Size, info.Stored = list.Size(), list.Size()
		}
		e := Entry{Event: event, Op: Unlink, Flags: Kept | Orphan, Path: OrphanFolder + "/" + at.Name, Meta: info.Meta}
		rename := func() error { return takeInAs(at, Location{at.Dir, strconv.FormatUint(e.ID, 10)}) }
		if err := a.commit(rename, record{Entry: &e}); err != nil {
			return err
		}
	}
	return nil
}
