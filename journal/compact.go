package journal

import (
	"bufio"
	"crypto/rand"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

// rewrite says what a new log leaves out.
type rewrite struct {
	drop    []uint64        // entries
	horizon time.Time       // of the newest of those that a rewind would miss
	scrub   map[uint64]bool // events whose command lines may hold a pruned file's content
}

// compact writes a new log from the index, and a new index from that. Changes to the project go
// on meanwhile; queries wait.
func (a *Archive) compact(plan rewrite) error {
	const draftName = logName + ".new"
	a.indexMu.Lock()
	defer a.indexMu.Unlock()
	slices.Sort(plan.drop)
	file, err := a.openFile(draftName, os.O_RDWR|os.O_CREATE)
	if err != nil {
		return err
	}
	var folded int64
	err = a.withReserve(func() error {
		return a.viewLocked(func(tx indexTx) (err error) {
			folded, err = dump(tx, plan, file)
			return err
		})
	})
	if err == nil {
		err = a.attempt("compact: sync", file.Sync)
	}
	if err == nil {
		err = a.switchLog(file, folded, draftName)
	}
	if err != nil {
		file.Close()
		return errors.Join(err, Location{a.dir, draftName}.removeTree())
	}
	a.dropIndex()
	if err := a.step("compact: switched"); err != nil {
		return err
	}
	return a.rebuildIndex()
}

// switchLog gives file what has been appended after offset folded, and makes it the log.
func (a *Archive) switchLog(file *os.File, folded int64, name string) error {
	a.syncMu.Lock()
	defer a.syncMu.Unlock()
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, err := io.Copy(file, io.NewSectionReader(a.log, folded, a.logSize-folded)); err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	// The copies of lines belong to the old log, which must do without them if the switch fails.
	if err := errors.Join(err, file.Sync(), a.syncInsteadOfCopies()); err != nil {
		return err
	}
	if !sys.OpenFilesMove {
		a.log.Close()
	}
	if err := (Location{a.dir, name}).replace(Location{a.dir, logName}); err != nil {
		if again, openErr := a.openFile(logName, os.O_RDWR); openErr == nil {
			a.log.Close()
			a.log = again
		}
		return err
	}
	a.log.Close()
	a.log, a.logSize = file, size
	_ = sys.SyncFolder(a.dir) // the switch cannot be taken back; at worst a power cut shows the old log
	return nil
}

// dump writes the index as a log into file, and returns how far that covers the present log.
func dump(tx indexTx, plan rewrite, file *os.File) (int64, error) {
	sum, err := tx.summary()
	if err != nil {
		return 0, err
	}
	_, err = file.Seek(0, io.SeekStart)
	err = errors.Join(err, file.Truncate(0))
	if err != nil {
		return 0, err
	}
	out := bufio.NewWriterSize(file, 256<<10)
	write := func(r record) { _, _ = out.Write(r.appendTo(out.AvailableBuffer())) } // Flush reports it
	first := sum.start
	first.Log, first.Horizon = rand.Text(), latest(first.Horizon, plan.horizon)
	write(record{Start: &first})

	dropped := func(e *Entry) bool {
		_, found := slices.BinarySearch(plan.drop, e.ID)
		return found
	}
	remaining, missed, seen := map[uint64]int{}, map[uint64]int{}, 0
	err = tx.eachEntry(0, func(e *Entry) bool {
		seen++
		if !dropped(e) {
			remaining[e.Event]++
		} else if !e.Routine() {
			missed[e.Event]++
		}
		return true
	})
	if err == nil && seen != sum.Entries {
		err = errBadIndex // it must not pass its damage on to the log
	}
	if err == nil {
		err = dumpCommands(tx, plan, first.Horizon, remaining, missed, write)
	}
	if err != nil {
		return 0, err
	}
	err = tx.eachEntry(0, func(e *Entry) bool {
		if !dropped(e) {
			write(record{Entry: e})
		}
		return true
	})
	return sum.Offset, errors.Join(err, out.Flush())
}

// dumpCommands writes the events, runs and sessions that are still of use.
func dumpCommands(tx indexTx, plan rewrite, horizon time.Time, remaining, missed map[uint64]int, write func(record)) error {
	events, eventsErr := decodeAll(tx, eventsBucket, unframeEvent)
	runs, runsErr := all[Run](tx, runsBucket)
	sessions, sessionsErr := all[session](tx, sessionsBucket)
	marks, marksErr := all[Mark](tx, marksBucket)
	usedRuns, scrubbedRuns, usedMarks := map[string]bool{}, map[string]bool{}, map[uint64]bool{}
	for _, event := range events {
		// One that has only just been active may get more entries.
		if remaining[event.ID] == 0 && time.Since(latest(event.Time, event.End)) > time.Minute {
			continue
		}
		if plan.scrub[event.ID] {
			event.Command, event.Program = programOf(event.Command), programOf(event.Program)
			scrubbedRuns[event.Run] = true
		}
		usedRuns[event.Run], usedMarks[event.Prompt] = true, true
		event.Dropped += missed[event.ID]
		event.Tally = Tally{}
		write(record{Event: &event})
	}
	for _, run := range runs {
		if scrubbedRuns[run.ID] {
			run.Command = programOf(run.Command)
		}
		if usedRuns[run.ID] || run.Time.After(horizon) {
			write(record{Run: &run})
		}
	}
	for i, mark := range marks {
		// The last one stays, so that its number is not used again.
		if usedMarks[mark.ID] || mark.Time.After(horizon) || i == len(marks)-1 {
			write(record{Mark: &mark})
		}
	}
	for i := range sessions {
		if i+1 == len(sessions) || sessions[i+1].Time.After(horizon) {
			write(record{Session: &sessions[i]})
		}
	}
	return errors.Join(eventsErr, runsErr, marksErr, sessionsErr)
}

// programOf cuts the arguments from a command line.
func programOf(command string) string {
	if end := strings.IndexAny(command, " \t\n="); end >= 0 {
		return command[:end] + " …"
	}
	return command
}
