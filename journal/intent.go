package journal

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"
	"syscall"
	"time"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

// A checkpoint happens whole or not at all. Its copies and its manifest are synced first, and then
// an intent, which lists the rest: the lines to append to the log, and the slots to keep or remove.
// Once the intent has its last line, carrying it out can be repeated until it has succeeded.
// Its own lines begin with a word, which no line of the log does.
const (
	intentLog    = "log "    // the offset in the log of the lines that follow
	intentKeep   = "keep "   // a slot, and the entry whose version it is
	intentRemove = "remove " // a slot
	intentEnd    = "whole\n"
)

// Findings are what a checkpoint has found.
type Findings struct {
	// Events get their numbers from Commit. One that has a number already goes on.
	Events []Event
	// Entries come with the slot that has their version, or 0. Their Event is an index of Events.
	Entries iter.Seq2[Entry, uint64]
	// Spent are the slots that are no longer needed.
	Spent []uint64
	// Manifest writes the new manifest, which accounts for the entries before nextEntry.
	Manifest func(out io.Writer, nextEntry uint64) error
}

// Commit records f, and makes the copies added since Begin a part of p.
func (p *PrivateCopy) Commit(f Findings) error {
	a := p.archive
	if err := p.syncAdded(); err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	first, last := a.nextEntry, a.nextEntry
	for _, slot := range f.Entries {
		for slot != 0 && a.versionAt(last).exists() { // an orphan has that number
			first, last = first+1, last+1
		}
		last++
	}
	err := p.write(nextName, func(out io.Writer) error { return f.Manifest(out, last) })
	if err == nil {
		err = p.write(intentName, func(out io.Writer) error { return p.writeIntent(out, f, first) })
	}
	if err == nil {
		err = sys.OrderFolder(p.dir)
	}
	start := a.logSize
	if err == nil {
		err = a.withReserve(p.appendIntent)
	}
	if err != nil { // nothing has been moved yet
		a.logSize = start
		if undoErr := errors.Join(Location{p.dir, intentName}.removeTree(), a.log.Truncate(start)); undoErr != nil {
			p.added = nil // the next Open may still carry out the intent
		}
		return err
	}
	p.added = nil
	if last > a.nextEntry {
		a.nextEntry = last
		for _, e := range f.Events {
			a.nextEvent = max(a.nextEvent, e.ID+1)
		}
		a.lastChange, a.blank = time.Now(), false
	}
	a.halfDone = p.finishIntent()
	return a.halfDone
}

// writeIntent numbers f's entries from id. out keeps its first error for its owner.
func (p *PrivateCopy) writeIntent(out io.Writer, f Findings, id uint64) error {
	a, now := p.archive, time.Now()
	var line []byte
	write := func(r record) {
		line = r.appendTo(line[:0])
		_, _ = out.Write(line)
	}
	fmt.Fprint(out, intentLog, a.logSize, "\n")
	if _, exists := p.Manifest(); !exists {
		write(record{Session: &session{Time: now, Checkpoints: true}})
	}
	next := a.nextEvent
	for i := range f.Events {
		e := &f.Events[i]
		if e.ID != 0 && e.ID < a.nextEvent {
			continue
		}
		e.ID, e.Time, e.Checkpoint = next, cmp.Or(e.Time, now), true
		next++
		e.Command, e.Program, e.Starter = storable(e.Command), storable(e.Program), storable(e.Starter)
		write(record{Event: e})
	}
	for e, slot := range f.Entries {
		e.ID, e.Event, e.Time = id, f.Events[e.Event].ID, now
		write(record{Entry: &e})
		if slot != 0 {
			fmt.Fprintln(out, intentKeep+strconv.FormatUint(slot, 10), id)
		}
		id++
	}
	// An entry at the very end of the log would be in doubt after a crash.
	for _, e := range f.Events {
		write(record{Amend: &amendment{Event: e.ID, End: now}})
	}
	for _, slot := range f.Spent {
		fmt.Fprint(out, intentRemove, slot, "\n")
	}
	_, err := io.WriteString(out, intentEnd)
	return err
}

// eachIntent visits the lines of the intent.
func (p *PrivateCopy) eachIntent(visit func(line []byte) error) error {
	file, err := Location{p.dir, intentName}.Open()
	if err != nil {
		return err
	}
	defer file.Close()
	lines := bufio.NewReaderSize(file, 64<<10)
	for err == nil {
		var line []byte
		line, err = lines.ReadBytes('\n')
		if err == nil {
			err = visit(line)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// appendIntent writes the intent's records into the log, and syncs them.
func (p *PrivateCopy) appendIntent() error {
	a := p.archive
	var start, end int64
	out := bufio.NewWriter(io.Discard)
	err := p.eachIntent(func(line []byte) (err error) {
		if offset, ok := bytes.CutPrefix(line, []byte(intentLog)); ok {
			start, err = strconv.ParseInt(string(bytes.TrimSpace(offset)), 10, 64)
			out, end = bufio.NewWriterSize(io.NewOffsetWriter(a.log, start), 64<<10), start
		} else if len(line) > 8 && line[8] == '\t' {
			_, err = out.Write(line)
			end += int64(len(line))
		}
		return err
	})
	if err = errors.Join(err, out.Flush()); err != nil || end == start {
		return err
	}
	a.logSize = max(a.logSize, end)
	return sys.OrderData(a.log)
}

// finishIntent does what follows the intent's records. Whatever is gone has been done before.
func (p *PrivateCopy) finishIntent() error {
	a, changed := p.archive, map[int]bool{} // by folder
	do := func(change func() error) error {
		if err := a.withReserve(change); !errors.Is(err, syscall.ENOENT) {
			return err
		}
		return nil
	}
	number := func(digits []byte) uint64 {
		n, _ := strconv.ParseUint(string(bytes.TrimSpace(digits)), 10, 64) // no slot is 0
		return n
	}
	err := p.eachIntent(func(line []byte) error {
		if rest, ok := bytes.CutPrefix(line, []byte(intentKeep)); ok {
			slot, id, _ := bytes.Cut(rest, []byte(" "))
			from, to := p.slotAt(number(slot)), a.versionAt(number(id))
			return do(func() error {
				err := from.plain.replace(to.plain)
				if errors.Is(err, syscall.ENOENT) && from.list.exists() {
					changed[a.lists.dir] = true
					return from.list.replace(to.list)
				}
				changed[a.kept] = true
				return err
			})
		}
		if slot, ok := bytes.CutPrefix(line, []byte(intentRemove)); ok {
			return do(func() error {
				wasList, err := p.slotAt(number(slot)).remove()
				p.untidy.CompareAndSwap(false, wasList)
				return err
			})
		}
		return nil
	})
	for folder := range changed {
		if err == nil {
			err = sys.OrderFolder(folder)
		}
	}
	if err == nil {
		err = do(Location{p.dir, damagedName}.Remove)
	}
	if err == nil {
		err = do(func() error { return Location{p.dir, nextName}.replace(Location{p.dir, manifestName}) })
	}
	if err == nil {
		err = do(Location{p.dir, intentName}.Remove)
	}
	if err != nil {
		return err
	}
	return sys.SyncFolder(p.dir) // on macOS, the one step that waits for the drive
}

// settleCurrent finishes the checkpoint that a crash has interrupted, if its intent is whole.
func (a *Archive) settleCurrent() error {
	if a.readOnly {
		return nil
	}
	p, err := a.PrivateCopy()
	if err != nil {
		return err
	}
	defer p.Close()
	intent := Location{p.dir, intentName}
	if p.dir == noFolder || !intent.exists() {
		return nil
	}
	whole, holes := false, false
	err = p.eachIntent(func(line []byte) error {
		whole, holes = string(line) == intentEnd, holes || bytes.IndexByte(line, 0) >= 0 || !wellFormed(line)
		return nil
	})
	p.begun = true
	if err = errors.Join(err, Location{Dir: p.dir}.Chmod(0o700)); err != nil {
		return err
	}
	if !whole || holes {
		return intent.Remove()
	}
	if err := a.withReserve(p.appendIntent); err != nil {
		return fmt.Errorf("finish an interrupted checkpoint: %w", err)
	}
	return p.finishIntent()
}

// wellFormed reports whether line can be an intent's. An archive can come with a cloned
// repository, so its names are not trusted to be numbers.
func wellFormed(line []byte) bool {
	for _, word := range []string{intentLog, intentKeep, intentRemove} {
		if numbers, ok := bytes.CutPrefix(line, []byte(word)); ok {
			return len(bytes.Trim(numbers, "0123456789 \n")) == 0
		}
	}
	return true
}
