package checkpoint

import (
	"path"
	"strings"

	"github.com/keepfs/keepfs/journal"
)

func (n *node) identity() journal.Identity {
	return journal.Identity{Inode: n.inode, Size: n.size, Mtime: n.mtime}
}

// recorded is what a recovery or a mount has logged since the last checkpoint.
type recorded struct {
	wholeFolder map[string]bool           // by path that an entry names
	allNames    map[uint64]bool           // by inode: a change in place is recorded under only one name
	settled     map[journal.Identity]bool // the archive has dealt with its bytes, or the project has them still
	extended    map[journal.Identity]bool // it was appended to or touched, so its bytes went on in a later state
	destroyed   map[uint64]bool           // by inode: the archive has dealt with one of its states
	live        map[uint64]*node          // by inode: the project's files, of those that were extended
}

func readRecorded(entries []journal.Entry, now *node) *recorded {
	r := &recorded{map[string]bool{}, map[uint64]bool{}, map[journal.Identity]bool{}, map[journal.Identity]bool{}, map[uint64]bool{}, map[uint64]*node{}}
	for i := range entries {
		e := &entries[i]
		moved := e.Op == journal.Rename
		r.wholeFolder[e.Path] = r.wholeFolder[e.Path] || moved
		if moved {
			r.wholeFolder[e.From] = true
		}
		if e.Links > 1 && e.IsRegular() && (e.Op == journal.Write || e.Op == journal.Truncate || e.Op == journal.Chmod) {
			r.allNames[e.Inode] = true
		}
		switch state := e.Identity(); {
		case e.Has(journal.Append | journal.Touch):
			r.extended[state], r.live[e.Inode] = true, nil
		case e.Destroys() && !e.Has(journal.TooLarge|journal.Missed|journal.Throttled):
			r.settled[state], r.destroyed[e.Inode] = true, true
		}
	}
	for n := range now.all {
		r.settled[n.identity()] = true
		if _, wanted := r.live[n.inode]; wanted && n.isRegular() {
			r.live[n.inode] = n
		}
	}
	return r
}

func (r *recorded) names(file string) bool {
	_, found := r.wholeFolder[file]
	for ; !found && strings.Contains(file, "/"); found = r.wholeFolder[file] {
		file = path.Dir(file)
	}
	return found
}

func (r *recorded) tellsOf(ch *change) bool {
	return r.names(ch.path) || ch.from != "" && r.names(ch.from) || ch.is != nil && ch.op != journal.Rename && r.allNames[ch.is.inode]
}

// dropRecorded drops the changes that r already tells of.
func (c *comparison) dropRecorded(r *recorded) {
	left := c.changes[:0]
	for _, ch := range c.changes {
		switch was := ch.was; {
		case !r.tellsOf(&ch):
			left = append(left, ch)
		case !ch.destroys() || was.slot == 0:
		case c.needless(was, r):
			c.spent = append(c.spent, was.slot)
		default: // it was also changed unseen, which has no place in the order of entries
			left = append(left, change{op: journal.Unlink, flags: journal.Orphan, path: was.path, was: was})
		}
	}
	c.changes = left
}

// needless reports whether the bytes of was's copy are in the archive or the project.
func (c *comparison) needless(was *node, r *recorded) bool {
	state := was.identity()
	switch {
	case r.settled[state], was.size == 0, r.extended[state] && r.destroyed[was.inode]:
		return true
	case !r.extended[state] || r.live[was.inode] == nil:
		return false
	}
	live, err := openAt(c.root, r.live[was.inode].path)
	if err != nil {
		return false
	}
	defer live.Close()
	return c.begins(live, was)
}
