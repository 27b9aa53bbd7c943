package journal

import (
	"strings"
	"time"
)

// worth orders versions for eviction, the least valuable first.
type worth uint8

const (
	transient   worth = iota
	rebuildable       // and git's housekeeping
	repeated          // one of a program's many copies of a file that it writes in place
	superseded        // for more than a day
	recent            // superseded in the last day
	onlyCopy          // of a file that was deleted or emptied, and has not come back
)

// grace is how long a superseded version counts as recent.
const grace = 24 * time.Hour

// appraiser values versions. It studies every entry before it values any, and takes both in order.
// Paths are known by their hashes.
type appraiser struct {
	archive       *Archive
	survey        *survey
	paths         map[uint64]pathFacts
	earlierLosses map[pathEvent]bool   // those before pathFacts.lost, which few paths have: true for a path's first
	lastWriter    map[uint64]uint64    // by path: the program that last wrote it in place
	arrivals      map[uint64]time.Time // by path: when something that was not rebuildable was last moved there
	refs          map[string]claim     // by git's object store: the best claim of its refs' versions so far
}

// pathFacts names the latest event to have done each thing to a path.
type pathFacts struct {
	kept, deleted uint64
	filled        uint64 // kept a version that is not empty
	lost          uint64 // took what no later deletion supersedes
	remade        uint64 // made it anew after a deletion, if nothing has changed it since
	lostBefore    bool   // it has earlierLosses
}

type pathEvent struct{ path, event uint64 }

func newAppraiser(a *Archive, s *survey) *appraiser {
	return &appraiser{
		archive: a, survey: s, paths: map[uint64]pathFacts{}, earlierLosses: map[pathEvent]bool{},
		lastWriter: map[uint64]uint64{}, arrivals: map[uint64]time.Time{}, refs: map[string]claim{},
	}
}

func (p *appraiser) study(e *Entry) bool {
	if e.Op == Rename && !e.Routine() {
		p.arrivals[p.survey.hash(e.Path)] = e.Time
	}
	if e.IsDir() || e.Has(Cache) || e.Op == Chmod || e.Has(Fresh) && e.Op != Rename {
		return true
	}
	path := p.survey.hash(e.Home())
	facts, known := p.paths[path]
	remaker := facts.remade
	if facts.remade = 0; facts.deleted != 0 && (e.Op == Create || e.Has(Fresh)) && facts.kept == facts.deleted {
		facts.remade = e.Event
	}
	if e.Has(Kept) {
		if facts.kept = e.Event; e.Size > 0 {
			facts.filled = e.Event
		}
	}
	if e.Has(Kept) && e.Op == Unlink && !e.DropsBackup() {
		// A build's output is deleted over and over, and only its last version matters. Work is not.
		const slack = time.Second
		untouched := remaker != 0 && e.Mtime.Before(p.survey.events[remaker].end.Add(slack))
		if facts.deleted = e.Event; !untouched && !e.Has(Housekeeping) {
			if facts.lost != 0 && facts.lost != facts.filled {
				p.earlierLosses[pathEvent{path, facts.lost}], facts.lostBefore = !facts.lostBefore, true
			}
			facts.lost = facts.filled
		}
	}
	if known || e.Has(Kept) {
		p.paths[path] = facts
	}
	return true
}

// worthOf values e, which is kept.
func (p *appraiser) worthOf(e *Entry) worth {
	path, program := p.survey.hash(e.Home()), p.survey.events[e.Event].program
	again := e.Op == Write && p.lastWriter[path] == program
	if delete(p.lastWriter, path); e.Op == Write {
		p.lastWriter[path] = program
	}
	facts := p.paths[path]
	deleted := facts.deleted == e.Event || facts.lost == e.Event || p.earlierLosses[pathEvent{path, e.Event}]
	_, inGit := InGit(e.Path)
	switch {
	case e.Has(Fresh):
		return transient
	case e.Has(Cache), e.Has(Housekeeping) && inGit:
		return rebuildable
	case deleted || facts.kept == e.Event || facts.filled == e.Event:
		// A new file at a deleted one's path, such as an empty database, does not supersede it.
		now, err := p.archive.statLive(e.Home())
		if err != nil || now.Size == 0 && e.Size > 0 || deleted && (now.Size != e.Size || !now.Mtime.Equal(e.Mtime)) {
			return onlyCopy
		}
	case again:
		return repeated
	}
	if time.Since(e.Time) > grace {
		return superseded
	}
	return recent
}

// strayed reports whether e's file is rebuildable only by where it was moved, as by mv notes node_modules.
func (p *appraiser) strayed(e *Entry) bool {
	for end := len(e.Path); end > 0 && len(p.arrivals) > 0; end = strings.LastIndexByte(e.Path[:end], '/') {
		if moved, ok := p.arrivals[p.survey.hash(e.Path[:end])]; ok && !e.Mtime.After(moved) {
			return !Rebuildable(e.Path[end:])
		}
	}
	return false
}

// noteClaim says in v what e would be worth if a doubt about it came true.
func (p *appraiser) noteClaim(e *Entry, v *version) {
	if store, ok := e.ObjectStore(); ok {
		best := p.refs[store]
		p.refs[store] = claim{max(best.worth, v.worth), best.pinned || v.pinned}
	}
	_, lostEarlier := p.earlierLosses[pathEvent{p.survey.hash(e.Home()), e.Event}]
	switch {
	case e.Has(Fresh):
	case lostEarlier, e.Op == Unlink && e.Has(Cache) && p.strayed(e):
		v.claim.worth = onlyCopy
	case e.Op == Unlink && strings.Contains(e.Path, "/objects/"):
		// A lost ref is of no use without the objects that git has collected since.
		for store, best := range p.refs {
			if Under(e.Path, store) {
				v.claim = best
			}
		}
	}
}
