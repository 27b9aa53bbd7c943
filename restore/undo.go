package restore

import (
	"fmt"
	"slices"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// conflict is later work that an undo would displace.
type conflict struct {
	Problem
	certain bool  // else it counts only if the plan changes its path
	base    *node // the file as the undone events left it, if later work has edited that
}

// undoer takes some entries back on the goal, while it takes all back on past. Where the two
// differ at an entry's path, later work has been done there.
type undoer struct {
	*Goal
	history *history
	past    *tree
	// savedAs has the lasting names of the files that are now back under a temporary one.
	savedAs map[*node]string
	logs    map[string]bool // see growingLogs
}

// Undo returns the goal of today's tree without what events did.
func (p *Project) Undo(events []journal.Event) (*Goal, error) {
	d := newDisk(p)
	u := undoer{Goal: &Goal{project: p, tree: newTree(d), exact: true}, past: newTree(d), savedAs: map[*node]string{}}
	first := ^uint64(0)
	chosen := map[uint64]bool{}
	for i := range events {
		event := &events[i]
		if event.Tally.Entries > 0 {
			first = min(first, event.Tally.First)
		}
		chosen[event.ID] = true
		u.noteAsOf(event)
		u.recovers.Undone = append(u.recovers.Undone, event.ID)
		u.problems = append(u.problems, dropped(event)...)
	}
	entries, err := p.Entries(journal.Query{First: first})
	if err != nil {
		return nil, err
	}
	u.history, err = p.newHistory(entries, u.tree, u.past)
	if err != nil {
		return nil, err
	}
	u.logs = growingLogs(entries)
	var later []journal.Entry
	for _, e := range entries {
		if !chosen[e.Event] && e.MovesFolder() {
			later = append(later, e)
		}
	}
	passed := 0
	for i := range slices.Backward(entries) {
		e := &entries[i]
		if chosen[e.Event] {
			u.noteUndone(e)
			u.undone = append(u.undone, e)
			u.undo(e, later[len(later)-passed:])
		} else if e.MovesFolder() {
			passed++
		}
		u.history.reverse(u.past, e, e.Path, e.From)
	}
	slices.Reverse(u.undone)
	if err := u.undoDatabases(chosen, later); err != nil {
		return nil, err
	}
	return u.Goal, u.noteGaps(entries[:min(len(entries), 1)])
}

func dropped(event *journal.Event) []Problem {
	if event.Dropped == 0 {
		return nil
	}
	return []Problem{{Why: fmt.Sprintf("some of event %d's entries have been pruned from the log, or lost", event.ID)}}
}

// undo takes e back. later is what other events have done to folders since.
func (u *undoer) undo(e *journal.Entry, later []journal.Entry) {
	path, from := follow(u.tree, e.Path, later), e.From
	if e.Op == journal.Rename {
		from = follow(u.tree, from, later)
	}
	if e.Has(journal.Orphan) {
		u.tree.put(path, versionOf(e))
	} else if e.LeftOut() {
		u.noteLeftOut(path)
	} else if u.check(e, path, from) {
		parted := u.partedLinks(e, path)
		u.history.reverse(u.tree, e, path, from)
		for _, other := range parted {
			u.history.reverse(u.tree, e, other, "")
		}
	}
}

// partedLinks returns the other names of the file that e changed in place, where those have since
// become files of their own with the same bytes, as a restored one does.
func (u *undoer) partedLinks(e *journal.Entry, path string) []string {
	then, now := u.past.get(e.Path), u.tree.get(path)
	if !u.history.changesLinks(e) || then == nil || now == nil {
		return nil
	}
	links, joined := u.past.links(then), u.tree.links(now)
	var parted []string
	u.past.walk(journal.Scope{}, func(other string, n *node) bool {
		if slices.Contains(links, n) {
			if there := u.tree.get(other); !slices.Contains(joined, there) && u.tree.disk.same(there, n) {
				parted, joined = append(parted, other), append(joined, u.tree.links(there)...)
			}
		}
		return true
	})
	return parted
}

// check notes the conflicts of taking e back, and reports whether there is anything to take back.
func (u *undoer) check(e *journal.Entry, path, from string) bool {
	now, then := u.tree.get(path), u.past.get(e.Path)
	switch {
	case e.Op == journal.Rename:
		return u.checkRename(e, path, from)
	case e.Op == journal.Create && (now == nil || u.keepsObjects(path)):
	case e.Op == journal.Create && now.IsDir() && e.IsDir():
		if slices.ContainsFunc(u.tree.names(now), func(name string) bool { return !u.expendable(join(path, name)) && !u.leadsToLog(join(path, name)) }) {
			u.conflicts = append(u.conflicts, conflict{Problem: Problem{Path: path, Why: "later work has put files in it"}, certain: !u.expendable(path)})
			return false
		}
		return !u.leadsToLog(path)
	case e.Has(journal.Touch):
		if now == nil || then == nil || !u.tree.disk.same(now, then) {
			return false
		}
		now.Mtime = then.Mtime // later work may have written the same bytes
	case e.Op == journal.Chmod:
		if now != nil && then != nil && now.Mode != then.Mode {
			u.conflict(path, now, "its mode has been changed since")
		}
	case e.Deletes() || e.Op == journal.Replace:
		if now != nil && !u.tree.disk.same(now, versionOf(e)) {
			u.conflict(path, now, "another file is there now")
		}
		u.checkParents(path)
	case now == nil:
		u.conflict(path, nil, "it has been deleted or moved since")
		u.checkParents(path)
		u.adopt(path, then)
	case then == nil:
		u.conflict(path, now, "it has been changed since")
	case e.Has(journal.Append) && u.classes().Git(path).Part == class.Reflog && now.Size > then.Size:
		return false // later commits' lines have to stay, and the event's own do no harm
	case now.Size > then.Size && now.origin != nil && u.logs[e.Path]: // or a running server would stop every undo
		*now, u.goingOn = *nodeOf(now.origin), append(u.goingOn, path)
		return false
	case !u.tree.disk.same(now, then):
		if u.conflict(path, now, "it has been changed since") && now.unchanged() {
			u.conflicts[len(u.conflicts)-1].base = u.copyOf(then)
		}
		links := u.tree.links(now)
		u.adopt(path, then)
		for _, link := range links[1:] {
			*link = *u.copyOf(then)
		}
	case u.history.changedAfter(then, e):
		u.conflict(path, now, changedUnseen)
	case then.IsRegular():
		now.Mtime = then.Mtime // later work may have written the same bytes
	}
	return true
}

func (u *undoer) checkRename(e *journal.Entry, path, from string) bool {
	now, there := u.tree.get(path), u.tree.get(from)
	switch {
	case e.Has(journal.Exchange):
		for path, pastPath := range map[string]string{path: e.Path, from: e.From} {
			if u.tree.get(path) == nil {
				u.conflicts = append(u.conflicts, conflict{Problem: Problem{Path: path, Why: "it has been deleted or moved since"}, certain: true})
				u.adopt(path, u.past.get(pastPath))
			}
		}
	case now == nil && (there != nil || e.Has(journal.Fresh)):
		if e.Has(journal.Fresh) && u.past.get(e.Path) != nil {
			u.conflict(path, nil, "it has been deleted or moved since")
		}
		return false
	case now == nil:
		u.conflict(from, nil, "it has been deleted or moved since")
		u.adopt(path, u.past.get(e.Path))
	case there != nil && there.Type() == e.Type() && now.origin != nil && now.Inode != e.Inode && there.Inode == e.Inode:
		return false // it has been moved back, and path is another file's
	case there != nil:
		u.conflict(from, there, "another file is there now")
	}
	if now != nil {
		u.savedAs[now] = path
	}
	u.checkParents(from)
	return true
}

func (u *undoer) checkParents(path string) {
	if obstacle := u.tree.obstacle(path); obstacle != "" {
		u.conflict(obstacle, u.tree.get(obstacle), "it is no longer a folder")
	}
}

// adopt puts into the goal a copy of what the past has, for the entry to be taken back from.
func (u *undoer) adopt(path string, then *node) {
	if then != nil {
		u.tree.put(path, u.copyOf(then))
	}
}

func (u *undoer) copyOf(n *node) *node {
	copied := *n
	copied.origin, copied.children = nil, nil
	for _, name := range u.past.names(n) {
		u.tree.set(&copied, name, u.copyOf(n.children[name]))
	}
	return &copied
}

// conflict notes later work at path, which is n in the goal, and reports whether that counts.
func (u *undoer) conflict(path string, n *node, why string) bool {
	if n != nil && n.origin != nil {
		path = n.origin.path
	} else if saved, ok := u.savedAs[n]; ok {
		path = saved
	}
	if u.classes().Noise(path) || u.keepsObjects(path) { // only git can tell whether a generated file is work
		return false
	}
	u.conflicts = append(u.conflicts, conflict{Problem: Problem{Path: path, Why: why}})
	return true
}
