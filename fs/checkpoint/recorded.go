package checkpoint

import (
	"slices"

	"github.com/keepfs/keepfs/journal"
)

// compareSince compares today's tree with old as the entries that have been logged since have left it.
func (t *taking) compareSince(old, now *node, entries []journal.Entry, quiet bool) {
	t.replay = replayOn(old, entries)
	t.run(t.replay.root, now, quiet)
	for i := range t.changes {
		if ch := &t.changes[i]; ch.op == journal.Write && ch.was.placed && t.grewSincePlaced(ch.was, ch.is) {
			ch.flags |= journal.Append
		}
	}
	if len(t.replay.ousted) == 0 {
		return
	}
	whereabouts := readWhereabouts(entries, now)
	for _, old := range t.replay.ousted {
		if t.needless(old, whereabouts) {
			t.spent = append(t.spent, old.slot)
		} else { // it was also changed unseen, which has no place in the order of entries
			t.changes = append(t.changes, change{op: journal.Unlink, flags: journal.Orphan, path: old.path, was: old.node})
		}
	}
}

// grewSincePlaced reports whether a file that a recovery has put back, and that has no copy yet, has
// only been appended to. The kept version that it was made from shows that.
func (t *taking) grewSincePlaced(was, is *node) bool {
	if is.size <= was.size || is.mode != was.mode {
		return false
	}
	entries, _ := t.archive.Entries(journal.Query{Scope: journal.Scope{Paths: []string{was.path}}}) // then it passes for rewritten
	since := slices.IndexFunc(entries, func(e journal.Entry) bool { return e.Size == was.size && e.Mtime.UnixNano() == was.mtime })
	for _, e := range entries[max(since, 0):] {
		if since >= 0 && e.Has(journal.Kept) {
			return t.archive.Same(journal.Source{Entry: e.ID, Size: was.size}, journal.Source{Live: is.path, Size: was.size})
		}
	}
	return was.size == 0
}

// whereabouts is what entries and today's tree say of where old bytes have gone.
type whereabouts struct {
	settled   map[journal.Identity]bool // the archive has dealt with its bytes, or the project has them still
	extended  map[journal.Identity]bool // it was appended to or touched, so its bytes went on in a later state
	destroyed map[uint64]bool           // by inode: the archive has dealt with one of its states
	live      map[uint64]*node          // by inode: the project's files, of those that were extended
}

func readWhereabouts(entries []journal.Entry, now *node) *whereabouts {
	w := &whereabouts{map[journal.Identity]bool{}, map[journal.Identity]bool{}, map[uint64]bool{}, map[uint64]*node{}}
	for i := range entries {
		switch e := &entries[i]; {
		case e.Has(journal.Append | journal.Touch):
			w.extended[e.Identity()], w.live[e.Inode] = true, nil
		case e.Destroys() && !e.Has(journal.TooLarge|journal.Missed|journal.Throttled):
			w.settled[e.Identity()], w.destroyed[e.Inode] = true, true
		}
	}
	for n := range now.all {
		w.settled[n.identity()] = true
		if _, wanted := w.live[n.inode]; wanted && n.isRegular() {
			w.live[n.inode] = n
		}
	}
	return w
}

func (n *node) identity() journal.Identity {
	return journal.Identity{Inode: n.inode, Size: n.size, Mtime: n.mtime}
}

// needless reports whether the bytes of an old copy are in the archive or the project.
func (t *taking) needless(old ousted, w *whereabouts) bool {
	extended := w.extended[old.identity()]
	switch {
	case w.settled[old.identity()], old.size == 0, extended && w.destroyed[old.inode]:
		return true
	case old.by != nil && old.by.Has(journal.Kept): // a program may have been appending until then
		kept, err := t.archive.OpenVersion(old.by.ID)
		if err != nil {
			return false
		}
		defer kept.Close()
		return old.by.Size >= old.size && t.begins(kept, old.node)
	case !extended || w.live[old.inode] == nil:
		return false
	}
	live, err := openAt(t.root, w.live[old.inode].path)
	if err != nil {
		return false
	}
	defer live.Close()
	return t.begins(live, old.node)
}
