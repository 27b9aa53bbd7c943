package losses

import (
	"path"
	"time"

	"github.com/keepfs/keepfs/journal"
)

// draftAge is for how long a draft lasts at most. It also ends a turn that no hook has told of.
const draftAge = 15 * time.Minute

// longestWrite is how long before its entry a file may have been written: a checkpoint sees it
// only afterwards.
const longestWrite = time.Minute

// clockSlack is how far a file's mtime may be from the time of the change that set it.
const clockSlack = 100 * time.Millisecond

// births says, by path, how the files came about that were made or removed in a stretch of the log.
type births map[string]birth

// birth is small, since every file that a large deletion took has one.
type birth struct {
	creation  *journal.Entry // nil for an older file
	prompt    uint64         // that it was made for
	writer    *journal.Event // the last to change it, or nil
	removedBy uint64
	agents    bool // only the agent has written it since its creation
	older     bool // it has had an mtime from before its arrival
}

func (b births) note(e *journal.Entry, event *journal.Event) {
	was := b[e.Path]
	if e.Op != journal.Create && e.Op != journal.Rename && b.fromElsewhere(e) {
		was.older = true
		b[e.Path] = was
	}
	// A save that removes the file and makes another carries the old one on. So does what soon takes
	// the place of somebody else's file, as after git stash pop: it may have the same content.
	soon := was.removedBy != 0 && !was.agents && was.writer != nil && e.Time.Sub(was.writer.End) < draftAge
	saved := was.removedBy == e.Event || soon
	switch {
	case e.Has(journal.Exchange):
		delete(b, e.Path)
		delete(b, e.From)
		return
	case e.Op == journal.Chmod:
		return
	case e.Op == journal.Create && !saved:
		b[e.Path] = birth{creation: e, agents: true, prompt: event.Prompt}
	case e.Op == journal.Rename:
		delete(b, e.Path)
		moveKeys(b, e, func(_, moved birth) birth { return moved })
		if source := b[e.Path]; saved && source.agents {
			b[e.Path] = was
		}
		if !e.IsDir() && !e.Has(journal.Fresh) { // an editor moves the old file aside as it saves
			b[e.From] = birth{removedBy: e.Event}
		}
	}
	now := b[e.Path]
	now.agents, now.writer, now.removedBy = now.agents && byAgent(event), event, 0
	if e.Deletes() || e.Op == journal.Replace {
		now.removedBy = e.Event
	}
	b[e.Path] = now
}

// agents reports whether e is the agent's change to a file that it made in the same turn.
func (b births) agents(e *journal.Entry, event *journal.Event) bool {
	file := b[e.Path]
	if e.Op == journal.Rename {
		file = b[e.From]
	}
	sameTurn := file.agents && file.prompt == event.Prompt && e.Time.Sub(file.creation.Time) < draftAge
	return sameTurn && byAgent(event) && (e.IsDir() || !changedUnseen(e, file.writer.End))
}

// changedUnseen reports whether the file of e was changed after the log saw it written. An editor
// beneath the mount leaves no entry, only a later time.
func changedUnseen(e *journal.Entry, written time.Time) bool {
	return e.Mtime.After(written.Add(clockSlack))
}

// inOneTurn reports whether two events are the agent's work for one prompt.
func inOneTurn(earlier, later *journal.Event) bool {
	return byAgent(earlier) && byAgent(later) && earlier.Prompt == later.Prompt && later.Time.Sub(earlier.Time) < draftAge
}

// followsInTurn reports whether v is what the agent wrote over previous, which may be nil, in the turn that destroyed v too.
func followsInTurn(previous, v *Version) bool {
	if previous == nil || !previous.Restorable() {
		return false
	}
	start := previous.Time.Add(-clockSlack)
	if previous.By.Checkpoint {
		start = previous.Time.Add(-longestWrite)
	}
	return inOneTurn(previous.By, v.By) && !previous.othersWrote && v.Mtime.After(start) && !changedUnseen(v.Entry, previous.By.End)
}

// fromElsewhere reports whether the file that e destroyed is older than its arrival in the project.
func (b births) fromElsewhere(e *journal.Entry) bool {
	file := b[e.Path]
	if file.creation == nil || e.IsDir() {
		return false
	}
	return file.older || e.Mtime.Before(file.creation.Mtime) || e.Mtime.Before(file.creation.Time.Add(-longestWrite))
}

// named reports whether words name file, or a folder above it that the agent made.
func (b births) named(file string, words []string) bool {
	for ; b[file].agents; file = path.Dir(file) {
		if names(words, file) {
			return true
		}
	}
	return false
}
