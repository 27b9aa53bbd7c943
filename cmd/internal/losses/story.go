package losses

import (
	"path"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// story is what the log alone says of a stretch of time.
type story struct {
	entries  []journal.Entry
	events   map[uint64]*journal.Event
	versions []*Version
	deeds    map[uint64]*deeds // by event

	changed        map[change]journal.Op     // the last that each event did at each path, if it destroyed anything
	restored       map[stamp][]uint64        // the recoveries that put each version in place
	newObjects     map[string]*journal.Entry // the entry that added each loose git object
	lastCollection uint64                    // the last event that removed git objects
	lastRefMove    uint64                    // the last event that moved a branch or HEAD
}

// deeds is what one event did as a whole.
type deeds struct {
	words        []string
	moves        []*journal.Entry // renames and changes of mode that somebody may want undone
	changedWork  bool             // outside git's folders
	changedGit   bool
	destroyed    bool
	wrotePack    bool
	changedStash bool
	movedRef     bool
	addedObjects bool
	lostObjects  bool
	fetched      bool
	committed    bool
}

// onlyFetched reports whether the objects that the event gave git came from another repository.
func (d *deeds) onlyFetched() bool { return d.fetched && !d.committed }

type change struct {
	event uint64
	path  string
}

// stamp tells the versions of one path apart, as far as the log can.
type stamp struct {
	path        string
	size, mtime int64
}

func stampOf(path string, m *journal.Meta) stamp { return stamp{path, m.Size, m.Mtime.UnixNano()} }

// narrator follows files through the entries, oldest first.
type narrator struct {
	*story
	tree    *class.Tree
	births  births
	waiting map[string][]*Version // for the next version of the file at each path
	// setAside has the versions that were waiting when a recovery, since undone, put a file at a path,
	// by the undo. They go on waiting after it, as if that file had never been there.
	setAside map[change][]*Version
	// lent has the versions that a full disk made a recovery move out of the archive. Once an undo has
	// taken one in again, its new entry stands for the loss.
	lent map[journal.Identity]bool
	// hidden has the paths in generated folders to which work has been moved.
	hidden []string
	// written has the files that a file tool has written.
	written map[string]bool
}

// tell gives each version that entries destroyed the facts that need no disk.
func tell(entries []journal.Entry, events map[uint64]*journal.Event, tree *class.Tree) *story {
	s := &story{
		entries: entries, events: events, deeds: make(map[uint64]*deeds, len(events)),
		newObjects: map[string]*journal.Entry{},
	}
	// Maps that grow as they fill would take most of the time.
	var deleted, created, restored int
	for i := range entries {
		e := &entries[i]
		if s.deeds[e.Event] == nil {
			s.deeds[e.Event] = &deeds{}
		}
		s.deeds[e.Event].destroyed = s.deeds[e.Event].destroyed || e.Destroys()
		switch {
		case e.Deletes():
			deleted++
		case e.Op == journal.Create && events[e.Event].Recovery:
			restored++
		case e.Op == journal.Create:
			created++
		}
	}
	s.changed, s.restored = make(map[change]journal.Op, deleted), make(map[stamp][]uint64, restored)
	n := narrator{
		story: s, tree: tree, births: make(births, max(deleted, created)), written: map[string]bool{},
		waiting: make(map[string][]*Version, deleted), setAside: map[change][]*Version{}, lent: map[journal.Identity]bool{},
	}
	for i := range entries {
		n.follow(&entries[i])
	}
	for undo := range n.setAside {
		n.waitAgain(undo)
	}
	for place, versions := range n.waiting {
		for _, v := range versions {
			v.place = place
		}
	}
	for _, v := range s.versions {
		v.facts.remade = v.remade
		if v.facts.git != class.None {
			n.noteGitsDoing(v)
		} else if !v.facts.generated {
			n.noteJournal(v)
		}
		s.noteRecovery(v)
	}
	s.findReruns()
	return s
}

func (n *narrator) follow(e *journal.Entry) {
	event := n.events[e.Event]
	if e.Op == journal.Create && event.Recovery {
		key := stampOf(e.Path, &e.Meta)
		n.restored[key] = append(n.restored[key], e.Event)
	}
	if e.Has(journal.Moved) {
		n.lent[e.Identity()] = true
	}
	generated := n.generated(e)
	if e.Destroys() {
		n.versions = append(n.versions, &Version{Entry: e, By: event, place: e.Home(), facts: facts{
			orphan: e.Has(journal.Orphan), folder: e.IsDir(), generated: generated, noise: e.Has(journal.Housekeeping),
			fresh: e.Has(journal.Fresh), byRecovery: event.Recovery && !n.lent[e.Identity()], deleted: e.Deletes(),
		}})
	}
	if generated {
		return
	}
	place := n.tree.Git(e.Home())
	n.noteDeed(e, place)
	switch {
	case e.Destroys():
		n.destroyed(n.versions[len(n.versions)-1], place)
	case e.Op == journal.Rename && !e.Has(journal.Exchange):
		moveKeys(n.waiting, e, func(there, moved []*Version) []*Version { return append(there, moved...) })
	}
	if e.Op == journal.Create && event.Recovery && !n.stands(e.Event) {
		undo := change{event.UndoneBy, e.Path}
		n.setAside[undo] = append(n.setAside[undo], n.waiting[e.Path]...)
		delete(n.waiting, e.Path)
	} else if e.Destroys() && event.Recovery {
		n.waitAgain(change{e.Event, e.Path})
	}
	for _, v := range n.waiting[e.Path] {
		v.remade = v.remade || v.Event == e.Event && (e.Op == journal.Create || e.Op == journal.Rename)
		v.othersWrote = v.othersWrote || !inOneTurn(v.By, event) || e.Op == journal.Rename && !e.Has(journal.Fresh)
	}
	n.births.note(e, event)
}

func (n *narrator) waitAgain(undo change) {
	n.waiting[undo.path] = append(n.waiting[undo.path], n.setAside[undo]...)
	delete(n.setAside, undo)
}

// generated reports whether e is about a generated file. Work does not become one by being moved.
func (n *narrator) generated(e *journal.Entry) bool {
	if n.isWork(e) || !e.Has(journal.Cache) && n.tree.Generated(e.Path, e.IsDir()) == "" {
		return false
	}
	if e.From != "" && !e.Has(journal.Cache|journal.Fresh) && n.tree.Generated(e.From, e.IsDir()) == "" {
		if e.Op == journal.Rename {
			n.hidden = append(n.hidden, e.Path)
		}
		return false
	}
	return !slices.ContainsFunc(n.hidden, func(moved string) bool { return journal.Under(e.Path, moved) })
}

func (n *narrator) destroyed(v *Version, place class.Git) {
	f := &v.facts
	f.git = place.Part
	// A swap file is flagged as it goes, unless it came from elsewhere.
	f.noise = f.noise || !f.folder && f.git != class.None && n.tree.Noise(v.Home())
	if v.Deletes() && !f.noise {
		words := n.wordsOf(v.Event)
		f.named = n.births.named(v.Home(), words)
		f.swept = f.git == class.None && runsGit(words, "clean") && !names(words, v.Path) && !class.Disposable(v.Path, "")
	}
	f.agents = n.births.agents(v.Entry, v.By)
	f.fromElsewhere = f.git == class.None && n.births.fromElsewhere(v.Entry) // a local clone links older objects
	if f.folder {
		return
	}
	for _, earlier := range n.waiting[v.Path] {
		earlier.next, v.previous = v, earlier
	}
	delete(n.waiting, v.Path)
	v.remade = v.Home() != v.Path && n.changed[change{v.Event, v.Home()}] == journal.Create
	if !v.Deletes() && !v.remade { // it was overwritten where its event had moved it
		v.place = v.Path
	}
	n.waiting[v.place] = append(n.waiting[v.place], v)
}

func (s *story) wordsOf(event uint64) []string {
	if s.deeds[event].words == nil {
		s.deeds[event].words = wordsOf(s.events[event])
	}
	return s.deeds[event].words
}

func (n *narrator) noteDeed(e *journal.Entry, place class.Git) {
	d := n.deeds[e.Event]
	if d.destroyed {
		n.changed[change{e.Event, e.Path}] = e.Op
	}
	if place.Part == class.None {
		d.changedWork = true
		moves := e.Op == journal.Rename || e.Op == journal.Chmod
		if moves && !e.Routine() && !n.tree.Noise(e.Path) && !n.births.agents(e, n.events[e.Event]) {
			d.moves = append(d.moves, e)
		}
		return
	}
	d.changedGit = true
	arrives := e.Op == journal.Create || e.Op == journal.Rename
	switch {
	case place.Part == class.Object && arrives:
		d.addedObjects, d.wrotePack = true, d.wrotePack || path.Ext(e.Path) == ".pack"
		id := path.Base(path.Dir(e.Path)) + path.Base(e.Path)
		if n.newObjects[id] == nil && !n.events[e.Event].Recovery { // one that comes back is old
			n.newObjects[id] = e
		}
	case place.Part == class.Object && e.Op == journal.Unlink && !e.Has(journal.Fresh):
		d.lostObjects, n.lastCollection = true, max(n.lastCollection, e.Event)
	case place.Name == "FETCH_HEAD":
		d.fetched = true
	case place.Name == "COMMIT_EDITMSG":
		d.committed = true
	case place.Name == "refs/stash":
		d.changedStash = true
	case place.Part == class.Ref || place.Part == class.Head:
		d.movedRef, n.lastRefMove = true, max(n.lastRefMove, e.Event)
	}
}

// noteGitsDoing adds the facts about a file in a git folder that depend on all that its event did.
func (n *narrator) noteGitsDoing(v *Version) {
	f, d, place := &v.facts, n.deeds[v.Event], n.tree.Git(v.Home())
	f.repositoryDeleted = n.changed[change{v.Event, path.Join(place.Dir, "HEAD")}] == journal.Unlink
	switch {
	case strings.HasPrefix(v.Home(), path.Join(place.Dir, "worktrees")+"/"):
		f.noise = true
	case f.git == class.Object:
		rewritten := !v.Deletes() && v.next != nil && v.next.Size == v.Size && v.next.Has(journal.Housekeeping)
		f.tidied = d.wrotePack || rewritten || strings.HasPrefix(place.Name, "objects/info/") || strings.Contains(place.Name, "/tmp_") ||
			runsGit(n.wordsOf(v.Event), "gc", "prune", "repack", "maintenance")
	case f.git == class.Ref:
		packed := v.Deletes() && (d.wrotePack || runsGit(n.wordsOf(v.Event), "gc", "pack-refs"))
		f.tidied = packed || strings.HasPrefix(place.Name, "refs/") && !usersRef(place.Name) && place.Name != "refs/stash"
	case place.Name == "" && v.IsRegular(): // a worktree's link, which git worktree repair writes again
		f.inGit = true
	}
}

// noteJournal takes a SQLite journal for noise if its database has taken it in.
func (n *narrator) noteJournal(v *Version) {
	database, ok := class.DatabaseOf(v.Home())
	if !ok {
		return
	}
	op, changed := n.changed[change{v.Event, database}]
	switch {
	case !n.tree.Has(database):
	case strings.HasSuffix(v.Path, class.SharedMemory), v.Size == 0: // those never hold a row
		v.facts.noise = true
	case op != journal.Unlink && (changed || !v.Deletes() || v.Has(journal.Pruned)): // retention takes no open loss
		v.facts.noise = true
	}
}

// moveKeys moves what m has for the paths that e renamed. merge settles what is there already.
func moveKeys[V any](m map[string]V, e *journal.Entry, merge func(there, moved V) V) {
	sources := []string{e.From}
	if e.IsDir() {
		for key := range m {
			if key != e.From && journal.Under(key, e.From) {
				sources = append(sources, key)
			}
		}
	}
	for _, from := range sources {
		if moved, known := m[from]; known {
			to := e.Path + from[len(e.From):]
			delete(m, from)
			m[to] = merge(m[to], moved)
		}
	}
}
