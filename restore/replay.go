package restore

import (
	"cmp"
	"slices"

	"github.com/keepfs/keepfs/journal"
)

// ChangesBy returns what each group of events itself did to the files that wanted accepts, in the
// order of their paths. Then is a file before the group changed it, and Now right after. A file that
// others changed in between has a Change for each stretch, oldest first.
func (p *Project) ChangesBy(groups [][]journal.Event, wanted func(path string) bool) ([][]Change, error) {
	replays, of := make([]replay, len(groups)), map[uint64]*replay{}
	var first uint64
	for i, events := range groups {
		replays[i].earliest = map[string]*Change{}
		for _, event := range events {
			of[event.ID], first = &replays[i], min(cmp.Or(first, event.Tally.First), cmp.Or(event.Tally.First, first))
		}
	}
	changes := make([][]Change, len(groups))
	if first == 0 {
		return changes, nil
	}
	entries, err := p.Entries(journal.Query{First: first})
	if err != nil {
		return nil, err
	}
	t := newTree(newDisk(p))
	h, err := p.newHistory(entries, t)
	if err != nil {
		return nil, err
	}
	for i := range slices.Backward(entries) {
		e := &entries[i]
		if r := of[e.Event]; r != nil {
			r.reverse(h, t, e, wanted)
		} else {
			h.reverse(t, e, e.Path, e.From)
		}
	}
	for i := range replays {
		changes[i] = replays[i].result(p)
	}
	return changes, t.disk.err
}

// replay gathers one group's changes while history is taken back.
type replay struct {
	changes  []*Change // newest first
	earliest map[string]*Change
}

func (r *replay) reverse(h *history, t *tree, e *journal.Entry, wanted func(string) bool) {
	paths := slices.DeleteFunc(pathsChanged(t, e), func(path string) bool { return !wanted(path) })
	for _, path := range paths {
		n := t.get(path)
		after := n.version()
		if change := r.earliest[path]; change != nil && identical(change.Then, after) {
			continue
		}
		// A file that was only moved, or brought from elsewhere, keeps an mtime that says nothing.
		if e.Op != journal.Rename && h.changedAfter(n, e) {
			after.Doubt = changedUnseen
		}
		r.earliest[path] = &Change{Path: path, Now: after}
		r.changes = append(r.changes, r.earliest[path])
	}
	h.reverse(t, e, e.Path, e.From)
	for _, path := range paths {
		r.earliest[path].Then = t.get(path).version()
	}
}

// pathsChanged returns the paths whose files e changed, given the tree right after it.
func pathsChanged(t *tree, e *journal.Entry) []string {
	if e.Op != journal.Rename {
		return []string{e.Path}
	}
	var paths []string
	for _, ends := range [][2]string{{e.Path, e.From}, {e.From, e.Path}} {
		t.walk(journal.Scope{Paths: ends[:1]}, func(path string, n *node) bool {
			if !n.IsDir() {
				paths = append(paths, path, ends[1]+path[len(ends[0]):])
			}
			return true
		})
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func identical(one, other *Version) bool {
	if one == nil || other == nil {
		return one == other
	}
	return one.Source == other.Source && one.Mode == other.Mode && one.Target == other.Target
}

func (r *replay) result(p *Project) []Change {
	var changes []Change
	for _, c := range slices.Backward(r.changes) {
		if !identical(c.Then, c.Now) && !p.alike(c.Then, c.Now) {
			changes = append(changes, *c)
		}
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return cmp.Compare(a.Path, b.Path) })
	return changes
}

// alike reports whether two files are known to have the same mode and content.
func (p *Project) alike(one, other *Version) bool {
	if one == nil || other == nil || one.Mode != other.Mode || one.Missing+other.Missing+other.Doubt != "" {
		return false
	}
	if !one.IsRegular() {
		return one.Target == other.Target
	}
	same, _ := p.Same(one.Source, other.Source) // whoever reads them hears why not
	return same
}
