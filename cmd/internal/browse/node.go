package browse

import (
	"cmp"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/history"
	"github.com/keepfs/keepfs/journal"
)

// node is a file or folder of an event's tree. It does not change once the tree is built.
type node struct {
	path     string
	entry    *journal.Entry // nil for a folder that only leads to changes
	children []*node        // in the order shown
	files    int            // at or under it
	bytes    int64          // of those, deleted or overwritten
	rank     history.Rank   // the first of theirs
}

func (n *node) name() string { return n.path[strings.LastIndexByte(n.path, '/')+1:] }

func (n *node) depth() int { return strings.Count(n.path, "/") }

func (n *node) isFolder() bool { return len(n.children) > 0 || n.entry == nil || n.entry.IsDir() }

func parentOf(path string) string { return path[:max(strings.LastIndexByte(path, '/'), 0)] }

// buildTree returns the root of the changes that filter matches.
func buildTree(c changes, filter filter, judgement *history.Judgement) *node {
	nodes := map[string]*node{"": {}}
	var nodeAt func(path string) *node
	nodeAt = func(path string) *node {
		n := nodes[path]
		if n == nil {
			n = &node{path: path}
			parent := nodeAt(parentOf(path))
			nodes[path], parent.children = n, append(parent.children, n)
		}
		return n
	}
	for path, e := range c {
		if filter.matches(path) {
			nodeAt(path).entry = e
		}
	}
	nodes[""].finish(judgement)
	return nodes[""]
}

// finish counts and sorts all that is under n.
func (n *node) finish(judgement *history.Judgement) {
	n.rank = history.MachineMade
	if e := n.entry; e != nil && !e.IsDir() {
		n.files, n.rank = 1, judgement.Rank(e)
		if e.Destroys() {
			n.bytes = e.Size
		}
	} else if len(n.children) == 0 {
		n.rank = history.Ordinary
	}
	for _, child := range n.children {
		child.finish(judgement)
		n.files, n.bytes = n.files+child.files, n.bytes+child.bytes
		if child.files > 0 {
			n.rank = min(n.rank, child.rank)
		}
	}
	slices.SortFunc(n.children, func(a, b *node) int { return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.path, b.path)) })
}
