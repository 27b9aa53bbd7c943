package checkpoint

import (
	"maps"
	"path"
	"slices"

	"github.com/keepfs/keepfs/journal"
)

// Selection makes a checkpoint look at chosen paths only, each with all that is under it. The folders
// that lead to them are never listed. Whatever the last checkpoint held is compared once more, even
// if it is no longer chosen, so that letting go of a copy loses nothing.
type Selection struct {
	// Add comes into sight, and is not taken for newly made. New is, if it has not been seen yet.
	Add, New []string
	// Hold is what stays in the private copy afterwards, as far as it is in sight. Nothing else is copied.
	Hold []string
	// Renewed reports whether a file is rewritten as a matter of course. It then leaves no version,
	// unless it has lost over half of its bytes. Default: none is.
	Renewed func(path string) bool
}

// isLead reports whether n is a folder on the way to what a Selection has chosen.
func (n *node) isLead() bool { return n.state == partial && n.role == ordinary }

// choice is a tree of paths. One that is whole has no need of its children.
type choice struct {
	whole    bool
	children map[string]*choice
}

func choiceOf(paths ...[]string) *choice {
	root := &choice{}
	for _, file := range slices.Concat(paths...) {
		root.at(file).whole = true
	}
	return root
}

func (c *choice) at(file string) *choice {
	if file == "." {
		return c
	}
	folder, name := c.at(path.Dir(file)), path.Base(file)
	if folder.children[name] == nil {
		if folder.children == nil {
			folder.children = map[string]*choice{}
		}
		folder.children[name] = &choice{}
	}
	return folder.children[name]
}

// chosenIn returns the paths that the leads under folder lead to.
func chosenIn(folder *node) (paths []string) {
	for _, n := range folder.children {
		if n.isLead() {
			paths = append(paths, chosenIn(n)...)
		} else {
			paths = append(paths, n.path)
		}
	}
	return paths
}

// lead returns the node of a folder in which only chosen is looked at. was may be nil.
func (s *scanner) lead(folder string, info *journal.Info, was *node, chosen *choice) *node {
	l := s.newListing(folder, info, was)
	l.role = work // somebody has named it, whatever the folders above it are called
	at, err := journal.Locate(s.archive.Root(), folder+"/")
	if err != nil {
		return l.was
	}
	defer at.Close()
	names := slices.Sorted(maps.Keys(chosen.children))
	children := make([]*node, len(names))
	for i, name := range names {
		at.Name = name
		file, old := join(folder, name), l.was.child(name)
		if chosen.children[name].whole {
			l.visit(at, old, &children[i])
		} else if info, err := at.Info(); err == nil && info.IsDir() && !slices.Contains(s.Skip, file) {
			children[i] = s.lead(file, &info, old, chosen.children[name])
		} else if err != nil && !isGone(err) {
			children[i] = old
		}
	}
	l.subfolders.Wait()
	children = slices.DeleteFunc(children, func(n *node) bool { return n == nil })
	for _, n := range children {
		n.older = !n.isLead() && l.was.child(n.name()) == nil && !slices.Contains(s.Only.New, n.path)
	}
	if n := l.was; n != nil && n.isLead() && n.mode == info.Mode && slices.Equal(n.children, children) {
		return n
	}
	n := l.describeFolder()
	n.children, n.state = children, partial
	return n
}

// release returns n with only what is to be held, or nil if that is nothing.
func (t *taking) release(n *node, hold *choice) *node {
	switch {
	case hold != nil && hold.whole:
		return n
	case hold == nil || !n.isDir():
		for each := range n.all {
			if each.slot != 0 {
				t.spent = append(t.spent, each.slot)
			}
		}
		return nil
	}
	var children []*node
	for _, child := range n.children {
		if child = t.release(child, hold.children[child.name()]); child != nil {
			children = append(children, child)
		}
	}
	if len(children) == 0 && n.path != "." {
		return nil
	} else if n.isLead() && slices.Equal(children, n.children) {
		return n
	}
	lead := *n
	lead.children, lead.state, lead.role = children, partial, ordinary
	return &lead
}

// applySelection ends a comparison: it returns what stays of now, and drops the changes that are renewals.
func (t *taking) applySelection(now *node) *node {
	t.changes = slices.DeleteFunc(t.changes, func(ch change) bool {
		renewed := ch.op == journal.Write && t.Only.Renewed != nil && t.Only.Renewed(ch.path) && 2*ch.is.size >= ch.was.size
		if renewed && ch.was.slot != 0 {
			t.spent = append(t.spent, ch.was.slot)
		}
		return renewed || ch.op == journal.Chmod && ch.is.isLead()
	})
	return t.release(now, choiceOf(t.Only.Hold))
}

// touchedBy returns the paths at which entries have left something.
func touchedBy(entries []journal.Entry) (paths []string) {
	for i := range entries {
		if e := &entries[i]; e.Op == journal.Create || e.Op == journal.Rename {
			paths = append(paths, e.Path)
		}
	}
	return paths
}

// leadTo gives a replay of chosen paths the folders that lead to folder.
func (r *replay) leadTo(folder string) {
	if folder == "." || !r.root.isLead() || r.own(folder) != nil {
		return
	}
	r.leadTo(path.Dir(folder))
	if above := r.own(path.Dir(folder)); above != nil && above.isLead() && above.child(path.Base(folder)) == nil {
		i, _ := above.search(path.Base(folder))
		above.children = slices.Insert(above.children, i, &node{path: folder, mode: typeDir | 0o755, state: partial, replayed: true})
	}
}
