package checkpoint

import (
	"os"
	"strings"
	"time"

	"github.com/keepfs/keepfs/journal"
)

// change is an entry in the making. Together, in order, they lead from the old tree to the new.
type change struct {
	op         journal.Op
	path, from string
	was, is    *node
	flags      journal.Flags
	event      uint32
}

// comparison finds the changes between two trees, and hands on the slots of unchanged files.
type comparison struct {
	root     int
	private  *journal.PrivateCopy
	deadline time.Time // for reading files, unless it is zero
	changes  []change
	spent    []uint64
	replay   replay // if entries have been logged since the last checkpoint

	gone     map[uint64]*node  // by inode: old nodes whose paths are no more, and that may have been moved
	moves    map[string]string // of folders, from their old paths
	unpaired []*node           // deleted, unless they turn up elsewhere
}

// run compares. With quiet, what is new is not known to have been created.
func (c *comparison) run(old, now *node, quiet bool) {
	c.gone, c.moves = map[uint64]*node{}, map[string]string{}
	c.noteGone(old, now)
	c.pair(old, now, quiet)
	for _, n := range c.unpaired {
		c.remove(n)
	}
}

func (c *comparison) noteGone(old, now *node) {
	for was, is := range pairs(old.children, now.children) {
		switch {
		case was == nil || was == is:
		case is != nil && was.kind() == is.kind():
			c.noteGone(was, is)
		case is == nil:
			for n := range was.all {
				c.gone[n.inode] = n
			}
		}
	}
	delete(c.gone, 0) // the disk has no ids, or the node was left out
}

// pair compares what was and what is at one path. was may be nil.
func (c *comparison) pair(was, is *node, quiet bool) {
	quiet = quiet || is.older
	switch {
	case was != nil && was.kind() == is.kind() && is.state == generated:
		c.outOfSight(was, is.path)
		return
	case was != nil && was.kind() == is.kind() && is.state == excluded:
		c.forget(was)
		return
	case was != nil && is.leftOut():
		c.remove(was)
		return
	case is.leftOut():
		return
	case was != nil && was.state == excluded, was != nil && was.state == generated && !was.isDir():
		was, quiet = nil, quiet || was.kind() == is.kind()
	}
	if is.slot != 0 { // it is the old tree's too, and its clone in the replay answers for the slot
		is.held, is.state = held{}, pending
	}
	if source := c.sourceOf(was, is); source != nil {
		if was != nil {
			c.destroy(journal.Replace, was, is.path, nil)
		}
		c.changes = append(c.changes, change{op: journal.Rename, path: is.path, from: c.whereIs(source), was: source, is: is})
		was = source
		if was.isDir() {
			c.moves[was.path] = is.path
		}
	} else if was != nil && was.kind() != is.kind() {
		c.remove(was)
		was = nil
	}
	switch {
	case was == nil:
		is.fresh = true
		if !quiet && is.state != partial {
			c.add(journal.Create, 0, nil, is)
		}
		c.folder(nil, is, quiet)
	case is.isDir():
		was.taken = true
		if modeKnown := was.inode != 0 || was.placed; modeKnown && was.mode != is.mode && was.told&toldMode == 0 {
			c.add(journal.Chmod, 0, was, is)
		}
		cameIntoSight := was.incomplete() && is.state != partial || was.neverListed()
		c.folder(was.children, is, quiet || cameIntoSight)
	default:
		was.taken = true
		c.file(was, is)
	}
}

func (c *comparison) folder(old []*node, now *node, quiet bool) {
	for was, is := range pairs(old, now.children) {
		switch {
		case was == is:
		case is == nil && now.state == partial:
			c.outOfSight(was, join(now.path, was.name()))
		case is == nil:
			c.unpaired = append(c.unpaired, was)
		case was != nil && was.taken: // it has been moved away
			c.pair(nil, is, quiet)
		default:
			c.pair(was, is, quiet)
		}
	}
}

func (c *comparison) file(was, is *node) {
	told := was.told | c.replay.byInode[is.inode]
	// Without a copy, only its mtime could show that a file which has been touched is the same.
	if told&toldBytes != 0 || told&toldMtime != 0 && (was.slot == 0 || was.isLink()) {
		is.fresh, is.racy = true, false
		if was.slot != 0 {
			c.replay.ousted = append(c.replay.ousted, ousted{node: was})
		}
		return
	}
	if !c.sameContent(was, is) {
		is.fresh, is.racy = true, false
		// Taking back a write would change the file's other names too, and each has its own entry.
		if is.isRegular() && was.links <= 1 && is.links <= 1 {
			c.destroy(journal.Write, was, is.path, is)
		} else {
			c.destroy(journal.Replace, was, is.path, is)
			c.add(journal.Create, 0, nil, is)
		}
		return
	}
	is.fresh = was.placed
	if was.slot != 0 {
		is.held, is.state = was.held, was.state
	}
	if is.state == torn {
		is.state = copied
	} else if is.isLink() {
		is.links--
	}
	if was.mode != is.mode && is.kind() != typeSymlink && told&toldMode == 0 {
		c.add(journal.Chmod, 0, was, is)
	}
	if was.mtime != is.mtime && is.isRegular() && !is.isGitObject() && told&toldMtime == 0 {
		c.add(journal.Chmod, journal.Touch, was, is)
	}
}

func (c *comparison) add(op journal.Op, flags journal.Flags, was, is *node) {
	c.changes = append(c.changes, change{op: op, flags: flags, path: is.path, was: was, is: is})
}

func (c *comparison) destroy(op journal.Op, was *node, path string, is *node) {
	was.taken = true
	destroyed := change{op: op, path: path, was: was, is: is}
	if was.path != path {
		destroyed.from = was.path
	}
	if last := c.lastOf(was); last != nil {
		written, before := destroyed, *was
		before.slot, before.state = 0, tooLarge
		written.op, written.was, written.is = journal.Write, &before, last
		c.changes, destroyed.was, destroyed.flags = append(c.changes, written), last, journal.Altered
	}
	c.changes = append(c.changes, destroyed)
}

// remove records the deletion of what is left of n.
func (c *comparison) remove(n *node) {
	if n.taken || n.state == excluded {
		return
	}
	op := journal.Unlink
	if n.isDir() {
		op = journal.Rmdir
	}
	for _, child := range n.children {
		c.remove(child)
	}
	c.destroy(op, n, c.whereIs(n), nil)
}

// forget drops the copies of what is left of n, without a record.
func (c *comparison) forget(n *node) {
	if n.taken {
		return
	}
	n.taken = true
	if n.slot != 0 {
		c.spent = append(c.spent, n.slot)
	}
	for _, child := range n.children {
		c.forget(child)
	}
}

// whereIs returns the path of an old node after the changes so far.
func (c *comparison) whereIs(n *node) string {
	for end := len(n.path); len(c.moves) > 0 && end > 0; end = strings.LastIndexByte(n.path[:end], '/') {
		if to, moved := c.moves[n.path[:end]]; moved {
			return to + n.path[end:]
		}
	}
	return n.path
}

// sourceOf returns the old node that has been renamed to is, in place of was, or nil.
func (c *comparison) sourceOf(was, is *node) *node {
	source := c.gone[is.inode]
	if source == nil || source.taken || source == was || was != nil && (was.isDir() || is.isDir() || was.inode == is.inode) || !resembles(source, is) {
		return nil
	}
	return source
}

// resembles reports whether two nodes are one file. The id alone does not show that: ext4 gives
// that of a deleted file to the next one made.
func resembles(old, now *node) bool {
	if old.inode != now.inode || old.kind() != now.kind() || old.state == excluded {
		return false
	}
	if old.incomplete() && old.size == now.size && old.mtime == now.mtime {
		return true
	}
	if len(old.children)+len(now.children) == 0 {
		return old.size == now.size && old.mtime == now.mtime
	}
	for was, is := range pairs(old.children, now.children) {
		if was != nil && is != nil && resembles(was, is) {
			return true
		}
	}
	return false
}

func (c *comparison) sameContent(was, is *node) bool {
	looksSame := was.mtime == is.mtime && was.inode == is.inode
	switch {
	case !is.isRegular():
		return was.target() == is.target()
	case was.size != is.size:
		return false
	case was.isLink():
		return was.inode == is.inode && was.linkHolds(is.size, is.mtime, is.mode)
	case was.slot == 0:
		return was.mtime == is.mtime || is.isGitObject()
	case looksSame && was.ctime == is.ctime && !was.racy:
		return true
	case is.state == inCloud: // it may have a new id
		return was.mtime == is.mtime && was.state != torn
	}
	return c.sameBytes(was, is, looksSame)
}

func openAt(root int, path string) (*os.File, error) {
	at, err := journal.Locate(root, path)
	if err != nil {
		return nil, err
	}
	defer at.Close()
	if info, _ := infoOf(at); info.InCloud { // Open reports any failure
		return nil, errInCloud
	}
	return at.Open()
}
