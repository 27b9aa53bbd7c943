package checkpoint

import (
	"slices"
	"strings"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// settle decides, once the copies have been made, what each change keeps.
func (c *comparison) settle(now *node) {
	c.changes = slices.DeleteFunc(c.changes, func(ch change) bool { return ch.op == journal.Create && ch.is.state == vanished })
	repacked := map[string]bool{}
	var names class.Tree
	for _, ch := range c.changes {
		if ch.op == journal.Create && strings.HasSuffix(ch.path, ".pack") {
			repacked[names.Git(ch.path).Dir] = true
		}
	}
	for i := range c.changes {
		ch := &c.changes[i]
		if ch.destroys() && ch.is != nil && ch.is.state == vanished {
			ch.op = journal.Unlink
		}
		ch.flags |= ch.worth()
		git := names.Git(ch.path)
		// A line added to a reftable's list can drop a branch, and the losses are read from kept versions.
		if ch.op == journal.Write && git.Part != class.Ref && c.appended(ch.was, ch.is) {
			ch.flags |= journal.Append
			c.spent = append(c.spent, ch.was.slot)
		} else if ch.destroys() && ch.was.isRegular() {
			ch.flags |= c.retire(ch.was)
		}
		if ch.op == journal.Create {
			continue
		}
		tidied := git.Part == class.Object && repacked[git.Dir] || !ch.subject().isDir() && names.Noise(ch.path) && (ch.from == "" || names.Noise(ch.from))
		// Nothing is housekeeping in a repository that is gone.
		if tidied && (git.Part == class.None || now.find(git.Dir).child("HEAD") != nil) {
			ch.flags |= journal.Housekeeping
		}
	}
}

func (ch *change) destroys() bool {
	return ch.op != journal.Create && ch.op != journal.Rename && ch.op != journal.Chmod && ch.flags&journal.Append == 0
}

// subject returns the node that ch's entry describes.
func (ch *change) subject() *node {
	if ch.op == journal.Create {
		return ch.is
	}
	return ch.was
}

// events gives each change its event, and returns those.
func (c *comparison) events(labelOf func(path string) journal.Event) (events []journal.Event) {
	for i := range c.changes {
		label := labelOf(c.changes[i].path)
		index := slices.IndexFunc(events, func(e journal.Event) bool {
			return e.Command == label.Command && e.Program == label.Program && e.Starter == label.Starter &&
				e.Run == label.Run && e.Prompt == label.Prompt
		})
		if index < 0 {
			index, events = len(events), append(events, label)
		}
		c.changes[i].event = uint32(index)
	}
	return events
}

// entries yields the changes as journal.Findings has them.
func (c *comparison) entries(yield func(journal.Entry, uint64) bool) {
	for i := range c.changes {
		ch := &c.changes[i]
		e := journal.Entry{Event: uint64(ch.event), Op: ch.op, Flags: ch.flags, Path: ch.path, From: ch.from, Meta: ch.subject().meta()}
		var slot uint64
		if e.Has(journal.Kept) {
			slot, e.Sum = ch.was.slot, ch.was.sum.String()
		}
		if !yield(e, slot) {
			return
		}
	}
}
