package restore

import (
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/keepfs/keepfs/journal"
)

// tree is a state of the project. It starts as today's, and is copied from the disk as it is needed.
type tree struct {
	disk *disk
	root *node
	// byInode has every regular file, once trackLinks has been called.
	byInode map[uint64][]*node
}

// node is a file or folder of a tree.
type node struct {
	journal.Meta
	origin   *file            // what it is today, if it still exists
	source   journal.Source   // a regular file's bytes
	children map[string]*node // those not here are origin's; nil for one that is absent

	missing   string    // why its content is unknown
	doubt     string    // why its content may not be that of the instant asked for
	torn      bool      // it was being written while it was copied
	throttled bool      // an earlier version has to stand in
	asOf      time.Time // the instant that its content is really of, if not the one asked for
	implied   bool      // a folder known only by what was in it
}

func newTree(d *disk) *tree { return &tree{disk: d, root: nodeOf(d.root)} }

func nodeOf(f *file) *node {
	if f == nil {
		return nil
	}
	return &node{Meta: f.Meta, origin: f, source: journal.Source{Live: f.path, Size: f.Size}}
}

// versionOf returns the file that e destroyed.
func versionOf(e *journal.Entry) *node {
	n := &node{Meta: e.Meta, source: journal.Source{Entry: e.ID, Size: e.Size}}
	switch {
	case e.Restorable() && e.Has(journal.Torn):
		n.torn = true
		n.doubt = "it was written all the while that a checkpoint copied it, so it may not be whole. 'keepfs restore --list' has any other versions"
	case e.Restorable() && e.Has(journal.Altered):
		n.doubt = "it was too large to copy, and was written in place before it went, so it is not as the last checkpoint saw it"
	case e.IsDir() && e.Has(journal.Missed) && !e.LeftOut():
		n.doubt = "what it held was only in the cloud, so no checkpoint had copied that. Look in the cloud service's own trash"
	case e.Restorable() || e.IsDir():
	case e.Has(journal.TooLarge):
		n.missing = "it was too large to copy before it was written in place"
	case e.Has(journal.Excluded):
		n.missing = "your settings exclude it from keeping"
	case e.Has(journal.Throttled):
		n.missing, n.throttled = "its program was writing it too often to keep every version", true
	case e.Has(journal.Missed):
		n.missing = "no checkpoint had copied it"
	case e.Has(journal.Moved):
		n.missing = "its kept copy went back into the project, and has changed since"
	case e.Has(journal.Lost):
		n.missing = "its kept copy is missing from the archive"
	default:
		n.missing = "its version has been pruned"
	}
	return n
}

// unchanged reports whether n has the content of the file that it is today.
func (n *node) unchanged() bool {
	return n.origin != nil && n.missing == "" && (!n.IsRegular() || n.source == journal.Source{Live: n.origin.path, Size: n.origin.Size})
}

func (t *tree) child(dir *node, name string) *node {
	n, known := dir.children[name]
	if !known && dir.origin != nil {
		n = nodeOf(t.disk.child(dir.origin, name))
		if n != nil {
			t.set(dir, name, n)
		}
	}
	return n
}

func (t *tree) set(dir *node, name string, n *node) {
	if dir.children == nil {
		dir.children = map[string]*node{}
	}
	dir.children[name] = n
	if t.byInode != nil && n != nil && n.IsRegular() && !slices.Contains(t.byInode[n.Inode], n) {
		t.byInode[n.Inode] = append(t.byInode[n.Inode], n)
	}
}

// touched lists the names in dir that have been looked at, absent ones too.
func (dir *node) touched() []string { return slices.Sorted(maps.Keys(dir.children)) }

// names lists all that is in dir.
func (t *tree) names(dir *node) []string {
	if dir.origin != nil {
		for _, name := range t.disk.names(dir.origin) {
			t.child(dir, name)
		}
	}
	return slices.DeleteFunc(dir.touched(), func(name string) bool { return dir.children[name] == nil })
}

func (t *tree) get(path string) *node {
	n := t.root
	for name := range strings.SplitSeq(path, "/") {
		if name == "" || name == "." {
			break
		}
		n = t.child(n, name)
		if n == nil {
			break
		}
	}
	return n
}

// obstacle returns the path of a file that is where path needs a folder, or "".
func (t *tree) obstacle(file string) string {
	n := t.root
	for start := 0; ; {
		length := strings.IndexByte(file[start:], '/')
		if length < 0 {
			return ""
		}
		n = t.child(n, file[start:start+length])
		if n == nil {
			return ""
		} else if !n.IsDir() {
			return file[:start+length]
		}
		start += length + 1
	}
}

// put makes n the file at path, with folders above it whatever was there.
func (t *tree) put(file string, n *node) {
	dir := t.root
	for name := range strings.SplitSeq(path.Dir(file), "/") {
		if name == "." {
			break
		}
		next := t.child(dir, name)
		if next == nil || !next.IsDir() {
			next = &node{implied: true, Meta: journal.Meta{
				Mode: impliedFolder, UID: n.UID, GID: n.GID, Mtime: time.Now(),
			}}
			t.set(dir, name, next)
		}
		dir = next
	}
	t.set(dir, path.Base(file), n)
}

// take removes and returns the file at path, or nil.
func (t *tree) take(file string) *node {
	n := t.get(file)
	if n != nil {
		t.set(t.get(parentOf(file)), path.Base(file), nil)
	}
	return n
}

// walk visits what is in scope, and the folders that lead there, parents first. visit says
// whether to go into a folder.
func (t *tree) walk(scope journal.Scope, visit func(path string, n *node) bool) {
	var enter func(dir *node, dirPath string)
	enter = func(dir *node, dirPath string) {
		names := scopeNames(scope, dirPath)
		if names == nil {
			names = t.names(dir)
		}
		for _, name := range names {
			n, path := t.child(dir, name), join(dirPath, name)
			if n != nil && (scope.Covers(path) || n.IsDir() && leadsInto(scope, path)) && visit(path, n) && n.IsDir() {
				enter(n, path)
			}
		}
	}
	enter(t.root, "")
}

// leadsInto reports whether something under dir may be in scope.
func leadsInto(scope journal.Scope, dir string) bool {
	return len(scope.Globs) > 0 || slices.ContainsFunc(scope.Paths, func(path string) bool { return journal.Under(path, dir) })
}

// scopeNames returns the only names in dir that lead into scope, or nil if any may.
func scopeNames(scope journal.Scope, dir string) []string {
	if len(scope.Globs) > 0 || scope.Whole() || dir != "" && scope.Covers(dir) {
		return nil
	}
	names := []string{}
	for _, path := range scope.Paths {
		if journal.Under(path, dir) {
			name, _, _ := strings.Cut(strings.TrimPrefix(path[len(dir):], "/"), "/")
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// trackLinks reads the whole tree, which is the only way to find a file's other names.
func (t *tree) trackLinks() {
	t.byInode = map[uint64][]*node{}
	t.walk(journal.Scope{}, func(string, *node) bool { return true })
}

// links returns n and the files that are hard links of it.
func (t *tree) links(n *node) []*node {
	links := []*node{n}
	for _, other := range t.byInode[n.Inode] {
		if other != n && other.Inode == n.Inode && other.Size == n.Size && other.Mtime.Equal(n.Mtime) {
			links = append(links, other)
		}
	}
	return links
}
