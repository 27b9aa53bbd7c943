package losses

import (
	"path"
	"slices"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
	"github.com/keepfs/keepfs/restore"
	"github.com/keepfs/keepfs/restore/sqlite"
)

// An output is a version that a new run of the shell command that wrote it has replaced, and that
// nobody else has changed. It counts as generated, which keeps a build loop under the cap.

// findReruns finds the versions that a new run of their writer's command has destroyed.
func (s *story) findReruns() {
	writers := map[string]*journal.Entry{} // the last write of each file that has had only one command's
	arrivals := map[string]uint64{}        // the last entry that moved a folder to each path
	writerOf := func(file string) *journal.Event {
		write := writers[file]
		for folder := file; write != nil && len(arrivals) > 0 && folder != "."; folder = path.Dir(folder) {
			if arrivals[folder] > write.ID {
				return nil
			}
		}
		if write == nil {
			return nil
		}
		return s.events[write.Event]
	}
	versions := s.versions
	for i := range s.entries {
		e := &s.entries[i]
		by, writer := s.events[e.Event], writerOf(e.Path)
		if len(versions) > 0 && versions[0].Entry == e {
			versions[0].rerun = isRerun(by, writer) && !changedUnseen(e, writer.End)
			versions = versions[1:]
		}
		ownWrite := by.Launch != 0 && !e.Deletes()
		switch {
		case e.Op == journal.Chmod:
			continue
		case e.Op == journal.Rename && e.IsDir():
			arrivals[e.Path] = e.ID
		case e.Op == journal.Rename:
			ownWrite = ownWrite && writerOf(e.From) == by
			delete(writers, e.From)
		case e.Has(journal.Append):
			ownWrite = ownWrite && writer != nil && writer.Command == by.Command
		}
		if delete(writers, e.Path); ownWrite {
			writers[e.Path] = e
		}
	}
}

func isRerun(event, earlier *journal.Event) bool {
	return earlier != nil && event.Launch != 0 && event.Launch != earlier.Launch && event.Command == earlier.Command
}

// findOutputs leaves out of those the databases, and what the model would be told of as a loss: a
// file that is gone, thrown back to what git has, or over a third smaller.
func (r *reading) findOutputs(versions []*Version) {
	for _, v := range versions {
		if !v.rerun || v.facts.isGone() || v.facts.thrownBack || v.facts.cut != "" || !v.IsRegular() {
			continue
		}
		var after int64
		if v.next != nil {
			after = v.next.Size
		} else {
			after = r.sizeToday(v)
		}
		v.facts.output = !overAThirdLess(v.Size, after) && !namedAsDatabase(v.Home()) && !r.isDatabase(v.file()) && !r.holdsInput(v)
	}
}

// holdsInput reports whether v, which does not live on, still had most of the file that its command
// first changed. Then the command edits that file, and cannot make it again.
func (r *reading) holdsInput(v *Version) bool {
	if v.facts.livesOn {
		return false
	}
	input := v.previous
	for input != nil && input.rerun && (input.facts.livesOn || !input.facts.output) {
		input = input.previous
	}
	return input != nil && !input.rerun && input.Restorable() && input.Size > 0 && r.fateOf(input.file(), v.file()).livesOn()
}

func namedAsDatabase(file string) bool {
	_, isJournal := class.DatabaseOf(file)
	return isJournal || slices.Contains([]string{".db", ".sqlite", ".sqlite3", ".duckdb", ".mdb", ".rdb", ".ldb", ".wal"}, path.Ext(file))
}

// isDatabase reports whether file, which may be nil, is a SQLite database.
func (r *reading) isDatabase(file *restore.Version) bool {
	if file == nil || !file.IsRegular() || !sqlite.WholePages(file.Size) {
		return false
	}
	header, _ := r.source.ReadAt(file.Source, 0, len(sqlite.Magic)) // what cannot be read cannot be brought back either
	return string(header) == sqlite.Magic
}
