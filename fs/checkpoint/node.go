package checkpoint

import (
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// state says what the private copy has of a file. The manifest spells it so.
type state uint8

const (
	listed     state = iota // a folder, a link or a special file: its node says it all
	copied                  // its slot has a copy, a clone or a list of pieces
	torn                    // its slot has a copy, during which it was written
	linked                  // its slot is a hard link, since it is over the budget
	object                  // its slot is a hard link, since git never changes it
	pending                 // there has been no time to copy it
	unreadable              // a folder keeps the children that it had
	tooLarge                // to copy, and it cannot be linked
	noRoom
	generated // and left out
	excluded
	built    // the top of a build folder, listed whole
	partial  // a generated folder, of which only work is listed
	inCloud  // and not downloaded; a folder keeps the children that it had
	vanished // between the scan and its copy; the manifest leaves it out
)

var stateNames = [...]string{
	"listed", "copied", "torn", "linked", "object", "pending", "unreadable", "toolarge", "noroom", "generated", "excluded", "built", "partial", "cloud",
}

// node is a file or folder as one checkpoint saw it. The next one shares the nodes of all that
// has not changed. A project has many, so it is smaller than a journal.Meta.
type node struct {
	path     string // "." for the project's folder
	children []*node
	rare     *rare
	held

	size, stored, mtime, ctime int64
	inode                      uint64
	mode, uid, gid, links      uint32

	state state
	role  role
	racy  bool // it was read so soon after a change that another might not show in its times
	fresh bool // this checkpoint has a change that will tell of it as it is when it is copied
	older bool // it has only just come into sight, and was not made since the last checkpoint
	taken bool // the comparison has accounted for this old node

	replayed bool // it is a replay's own, and no part of today's tree
	placed   bool // a recovery has put it there
	told     told
}

// rare is what few nodes have.
type rare struct {
	target string
	xattrs []journal.Xattr
}

const (
	typeMask    = 0o170000
	typeRegular = 0o100000
	typeDir     = 0o040000
	typeSymlink = 0o120000
)

func (n *node) kind() uint32    { return n.mode & typeMask }
func (n *node) isDir() bool     { return n.kind() == typeDir }
func (n *node) isRegular() bool { return n.kind() == typeRegular }
func (n *node) leftOut() bool   { return n.state == generated || n.state == excluded }
func (n *node) isLink() bool    { return n.state == linked || n.state == object }
func (n *node) name() string    { return n.path[strings.LastIndexByte(n.path, '/')+1:] }

// incomplete reports whether n is generated, and has more in it than the checkpoint knows of.
func (n *node) incomplete() bool { return n.state == generated || n.state == partial }

// neverListed reports whether n is a folder into which no checkpoint has been able to look.
func (n *node) neverListed() bool {
	return (n.state == unreadable || n.state == inCloud) && len(n.children) == 0
}

// isGitObject reports whether n is a file that git never changes, though it may renew its mtime.
func (n *node) isGitObject() bool {
	return n.mode&0o222 == 0 && new(class.Tree).Git(n.path).Part == class.Object
}

func (n *node) target() string {
	if n.rare == nil {
		return ""
	}
	return n.rare.target
}

func (n *node) setInfo(info *journal.Info) {
	n.size, n.stored, n.mtime, n.ctime = info.Size, info.Stored, info.Mtime.UnixNano(), info.Ctime.UnixNano()
	n.inode, n.mode, n.uid, n.gid, n.links = info.Inode, info.Mode, info.UID, info.GID, uint32(info.Links)
}

// matches reports whether nothing in info shows a change.
func (n *node) matches(info *journal.Info) bool {
	return n.size == info.Size && n.inode == info.Inode && n.mode == info.Mode &&
		n.mtime == info.Mtime.UnixNano() && n.ctime == info.Ctime.UnixNano()
}

// noteRead notes that n's bytes are about to be read. A change within the same tick of the disk's
// clock would leave its times as they are, so the next checkpoint has to read it again.
func (n *node) noteRead() { n.racy = !journal.Settled(n.ctime) }

// cost is the most that n's copy can take.
func (n *node) cost() int64 { return min(n.size, n.stored) }

func (n *node) meta() journal.Meta {
	m := journal.Meta{
		Mode: n.mode, UID: n.uid, GID: n.gid, Size: n.size, Stored: n.stored,
		Mtime: time.Unix(0, n.mtime), Inode: n.inode, Links: uint64(n.links),
	}
	if n.rare != nil {
		m.Target, m.Xattrs = n.rare.target, n.rare.xattrs
	}
	return m
}

// child returns what is called name in n, or nil. Children are in the order of their names.
func (n *node) child(name string) *node {
	if n == nil {
		return nil
	}
	i, found := n.search(name)
	if !found {
		return nil
	}
	return n.children[i]
}

// search returns where name is, or belongs, among n's children.
func (n *node) search(name string) (i int, found bool) {
	return slices.BinarySearchFunc(n.children, name, func(c *node, name string) int { return strings.Compare(c.name(), name) })
}

// find returns the node at path below n, or else the nearest one above it.
func (n *node) find(path string) *node {
	for name := range strings.SplitSeq(path, "/") {
		next := n.child(name)
		if next == nil {
			break
		}
		n = next
	}
	return n
}

// all yields n and what is under it, parents first.
func (n *node) all(yield func(*node) bool) { n.walk(yield) }

func (n *node) walk(yield func(*node) bool) bool {
	if n.state == vanished {
		return true
	}
	if !yield(n) {
		return false
	}
	for _, child := range n.children {
		if !child.walk(yield) {
			return false
		}
	}
	return true
}

// pairs yields the children of two folders by name, with nil for one that is missing.
func pairs(old, now []*node) iter.Seq2[*node, *node] {
	return func(yield func(was, is *node) bool) {
		for len(old)+len(now) > 0 {
			var was, is *node
			switch {
			case len(old) > 0 && len(now) > 0 && (old[0] == now[0] || old[0].name() == now[0].name()):
				was, is, old, now = old[0], now[0], old[1:], now[1:]
			case len(now) == 0 || len(old) > 0 && old[0].name() < now[0].name():
				was, old = old[0], old[1:]
			default:
				is, now = now[0], now[1:]
			}
			if !yield(was, is) {
				return
			}
		}
	}
}

func join(dir, name string) string {
	if dir == "." {
		return name
	}
	return dir + "/" + name
}
