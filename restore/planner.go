package restore

import (
	"crypto/rand"
	"maps"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/journal"
)

// planner walks a goal from the top, and plays each step out on the model of the disk.
type planner struct {
	*Goal
	*Plan
	disk     *disk
	linked   map[linkKey]linkTarget // staged files, for hard links to them
	leftover []*file                // to remove, once nothing needs what is in them
	modes    []Step                 // for folders, last of all: a mode may lock the others out
}

type linkKey struct {
	journal.Identity
	mode uint32
}

type linkTarget struct {
	path string
	node *node
}

// parkedPrefix names a file that is out of the way until its own place is free.
const parkedPrefix = ".keepfs-moving-"

// Parks reports whether the step only moves a file out of the way, or clears it away from there.
func (step *Step) Parks() bool { return strings.Contains(step.Path, parkedPrefix) }

func (p *planner) run() {
	p.claim(p.tree.root, "")
	p.realize(p.disk.root, p.tree.root, "")
	for _, f := range p.leftover {
		p.discard(f)
	}
	if root := p.tree.root; p.scope.Whole() && root.Perm() != p.disk.root.Perm() {
		p.modes, p.touched[""] = append(p.modes, Step{Action: Chmod, Path: ".", Meta: root.Meta}), true
	}
	p.Steps = append(p.Steps, p.modes...)
	p.spareDatabases()
}

// claim marks the files of today that the goal will use as they are, so that none is removed or replaced.
func (p *planner) claim(dir *node, dirPath string) {
	for _, name := range dir.touched() {
		n, path := dir.children[name], join(dirPath, name)
		if n == nil {
			continue
		}
		f := n.origin
		movable := p.exact && f != nil && p.scope.Covers(path) && p.scope.Covers(f.path) && !p.keepsObjects(f.path)
		if n.unchanged() && f.neededBy == nil && (movable || f.path == path) {
			f.neededBy = n
			for above := f.parent; above != nil && !above.holdsNeeded; above = above.parent {
				above.holdsNeeded = true
			}
		}
		p.claim(n, path)
	}
}

// release gives up n's claim to the file that it is today.
func (n *node) release() {
	if n.origin != nil && n.origin.neededBy == n {
		n.origin.neededBy = nil
	}
}

// occupant returns what the steps so far leave under name in dir.
func (p *planner) occupant(dir *file, name string) *file {
	if f, changed := dir.changed[name]; changed {
		return f
	}
	return p.disk.child(dir, name)
}

func (p *planner) occupants(dir *file) []string {
	names := slices.Concat(p.disk.names(dir), slices.Collect(maps.Keys(dir.changed)))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return p.occupant(dir, name) == nil })
}

func (f *file) now() string {
	if f.parent == nil {
		return ""
	}
	return join(f.parent.now(), f.name)
}

func (dir *file) change(name string, f *file) {
	if dir.changed == nil {
		dir.changed = map[string]*file{}
	}
	dir.changed[name] = f
	if f != nil {
		f.parent, f.name = dir, name
	}
}

func (p *planner) add(step Step, was *file) {
	p.Steps = append(p.Steps, step)
	p.touched[step.Path] = true
	if was != nil {
		p.touched[was.path] = true
	}
}

// realize makes the folder dir, which is at dirPath, hold what want does.
func (p *planner) realize(dir *file, want *node, dirPath string) {
	if want.origin != dir {
		p.tree.names(want)
		if p.exact {
			for _, name := range p.occupants(dir) {
				if p.tree.child(want, name) == nil {
					p.tree.set(want, name, nil)
				}
			}
		}
	}
	p.clearJournals(dir, dirPath)
	for _, name := range want.touched() {
		n, now, path := want.children[name], p.occupantFor(dir, want, dirPath, name), join(dirPath, name)
		switch {
		case p.leavesOut(path):
		case p.scope.Covers(path):
			p.settle(dir, name, n, now)
		case !leadsInto(p.scope, path):
		case now != nil && now.IsDir() && n != nil && n.IsDir():
			p.realize(now, n, path)
		case now != nil && now.IsDir():
			p.realize(now, &node{}, path)
		case n == nil || !n.IsDir() || !p.wanted(n, path):
		case now == nil:
			p.place(dir, name, n, nil)
		default:
			p.Problems = append(p.Problems, Problem{Path: path, Why: "it is no longer a folder"})
		}
	}
}

// wanted reports whether n, at path, is in scope or holds something that is.
func (p *planner) wanted(n *node, path string) bool {
	return p.scope.Covers(path) || n.IsDir() && leadsInto(p.scope, path) &&
		slices.ContainsFunc(p.tree.names(n), func(name string) bool { return p.wanted(n.children[name], join(path, name)) })
}

// settle makes name in dir be want, where now is now.
func (p *planner) settle(dir *file, name string, want *node, now *file) {
	path := join(dir.now(), name)
	free := now != nil && (now.neededBy == nil || now.neededBy == want)
	switch {
	case want == nil:
		if now != nil && (p.exact || slices.Contains(p.surplus, path)) {
			p.leftover = append(p.leftover, now)
		}
		return
	case want.missing != "" && free && !want.IsDir() && p.disk.same(want, nodeOf(now)):
		return
	case !p.remark(path, want):
		return
	case free && now.IsRegular() && now.Links > 1 && !p.scope.Whole() && want.IsRegular() && (now.Mode != want.Mode || !now.Mtime.Equal(want.Mtime)):
		want.release()
		p.place(dir, name, want, now) // adjusting it would change its other names too
		return
	case now != nil && now == want.origin && want.unchanged():
	case want.origin != nil && want.origin.neededBy == want && p.clear(now):
		now = want.origin
		p.move(now, dir, name)
	case free && p.disk.same(want, nodeOf(now)):
		want.release() // its place could not be cleared, so its files are copied
	case free && !now.IsDir() && !want.IsDir():
		p.place(dir, name, want, now)
		return
	case p.clear(now):
		p.place(dir, name, want, nil)
		return
	default:
		p.Problems = append(p.Problems, Problem{Path: path, Why: "git's objects are in its place, and are never removed"})
		return
	}
	p.adjust(now, want, path)
}

// adjust gives now, which has want's content, its metadata and, if it is a folder, its files.
func (p *planner) adjust(now *file, want *node, path string) {
	chmod := Step{Action: Chmod, Path: path, Meta: want.Meta}
	if want.IsDir() {
		p.realize(now, want, path)
		if now.Perm() != want.Perm() && !want.implied {
			p.modes, p.touched[now.path] = append(p.modes, chmod), true
		}
		return
	}
	if now.Perm() != want.Perm() {
		p.add(chmod, now)
	}
	if want.IsRegular() && !now.Mtime.Equal(want.Mtime) {
		p.Steps = append(p.Steps, Step{Action: Touch, Path: path, Meta: want.Meta})
	}
}

func (p *planner) move(f, dir *file, name string) {
	from := f.now()
	f.parent.change(f.name, nil)
	dir.change(name, f)
	p.add(Step{Action: Move, Path: f.now(), From: from, Meta: f.Meta, holds: p.databasesIn(f)}, f)
}

// clear frees the name of f, which may be nil, and reports whether it could.
func (p *planner) clear(f *file) bool {
	if f == nil {
		return true
	}
	if f.neededBy == nil && !f.holdsNeeded {
		return p.discard(f)
	}
	p.move(f, f.parent, parkedPrefix+rand.Text()[:8])
	p.leftover = append(p.leftover, f)
	return true
}

// discard removes f and what is in it, short of what must stay, and reports whether all went.
func (p *planner) discard(f *file) bool {
	if p.occupant(f.parent, f.name) != f {
		return true
	}
	if f.neededBy != nil || p.keepsObjects(f.path) {
		return false
	}
	all := true
	for _, name := range p.occupants(f) {
		all = p.discard(p.occupant(f, name)) && all
	}
	if all {
		p.add(Step{Action: Remove, Path: f.now(), Meta: f.Meta}, f)
		f.parent.change(f.name, nil)
	}
	return all
}

// place stages a copy of want, and puts it under name in dir instead of old, which may be nil.
func (p *planner) place(dir *file, name string, want *node, old *file) {
	items := make([]journal.Item, 0, want.size())
	var afterwards []func()
	var collect func(dir *file, name string, n *node, path string)
	collect = func(dir *file, name string, n *node, path string) {
		items = append(items, p.item(path, n, p.linked))
		p.touched[path] = true
		if n != want && !n.IsDir() { // later steps only ever move files into the copy's folders
			return
		}
		staged := &file{Meta: n.Meta, listed: true, neededBy: n}
		dir.change(name, staged)
		for _, name := range p.tree.names(n) {
			child, path := n.children[name], join(path, name)
			switch {
			case p.leavesOut(path) || !p.wanted(child, path):
			case child.origin != nil && child.origin.neededBy == child:
				afterwards = append(afterwards, func() { p.settle(staged, name, child, nil) })
			case p.remark(path, child):
				collect(staged, name, child, path)
			}
		}
	}
	path := join(dir.now(), name)
	collect(dir, name, want, path)
	p.add(Step{Action: Place, Path: path, Meta: want.Meta, Tree: len(p.Trees), Replace: old != nil}, old)
	p.Trees = append(p.Trees, items)
	for _, move := range afterwards {
		move()
	}
}

// size counts n and what has been looked at under it.
func (n *node) size() int {
	size := 1
	for _, child := range n.children {
		if child != nil {
			size += child.size()
		}
	}
	return size
}

// item describes n for copying. linked has the files described so far.
func (g *Goal) item(path string, n *node, linked map[linkKey]linkTarget) journal.Item {
	item := journal.Item{Path: path, Meta: n.Meta, Source: n.source, Content: g.merged[n]}
	if n.origin != nil && n.source.Entry == 0 {
		item.Xattrs = g.tree.disk.xattrs(n.origin)
	}
	if !n.IsRegular() {
		return item
	}
	// An inode can have had other bytes with the same size and mtime.
	key := linkKey{n.Identity(), n.Mode}
	if first, ok := linked[key]; !ok {
		linked[key] = linkTarget{path, n}
	} else if max(first.node.Links, n.Links) > 1 && g.tree.disk.same(first.node, n) {
		item.LinkTo = first.path
	}
	return item
}
