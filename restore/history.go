package restore

import (
	"slices"
	"time"

	"github.com/keepfs/keepfs/journal"
)

const changedUnseen = "it was changed while keepfs was not watching"

// history takes entries back on trees.
type history struct {
	events map[uint64]*journal.Event
	// bytes finds a version that is no longer kept among the files that came after it.
	bytes map[journal.Identity]journal.Source
	now   time.Time
}

// newHistory readies trees for taking entries back.
func (p *Project) newHistory(entries []journal.Entry, trees ...*tree) (*history, error) {
	now := time.Now()
	events, err := p.EventsOf(entries)
	if err != nil {
		return nil, err
	}
	h := &history{events, map[journal.Identity]journal.Source{}, now}
	linked := slices.ContainsFunc(entries, func(e journal.Entry) bool { return h.changesLinks(&e) })
	for _, t := range trees {
		t.disk.exactNames = true
		if linked {
			t.trackLinks()
		}
	}
	return h, nil
}

// changesLinks reports whether e changed a file that had other names, which it changed too.
// A checkpoint has an entry for each name.
func (h *history) changesLinks(e *journal.Entry) bool {
	inPlace := e.Op == journal.Write || e.Op == journal.Truncate || e.Op == journal.Chmod
	return inPlace && e.Links > 1 && e.IsRegular() && !e.Has(journal.Cache|journal.Housekeeping) && !h.events[e.Event].Checkpoint
}

// changedBy returns n and the other names that e changed with it. A shared inode alone does not show
// those: between the entries for two names that a checkpoint found swapped, both have the same.
func (h *history) changedBy(e *journal.Entry, t *tree, n *node) []*node {
	if !h.changesLinks(e) {
		return []*node{n}
	}
	return t.links(n)
}

// changedAfter reports whether n's mtime shows a change after e's event that no entry explains.
func (h *history) changedAfter(n *node, e *journal.Entry) bool {
	return n != nil && n.IsRegular() && n.Mtime.After(h.events[e.Event].End) && !n.Mtime.After(h.now)
}

// wentOn reports whether n is a file that was being appended to as e's event was last looked at, and
// has grown in the moment since. A mount is asked as history is read, and a checkpoint taken before that.
func (h *history) wentOn(e *journal.Entry, n *node) bool {
	const moment, tick = 2 * time.Second, 10 * time.Millisecond
	event := h.events[e.Event]
	grew := e.Has(journal.Append) && n.Inode == e.Inode && n.Size > e.Size && n.Mtime.Sub(event.End) < moment
	return grew && (event.Checkpoint || n.Mtime.After(h.now.Add(-tick)))
}

func (h *history) versionOf(e *journal.Entry) *node {
	n := versionOf(e)
	if source, ok := h.bytes[e.Identity()]; ok && n.missing != "" && e.Has(journal.Moved) {
		n.source, n.missing = source, ""
	}
	return n
}

// reverse takes e back on t, where its paths are now path and from.
func (h *history) reverse(t *tree, e *journal.Entry, path, from string) {
	n := t.get(path)
	switch {
	case e.Has(journal.Orphan), e.LeftOut():
	case e.Op == journal.Create:
		t.take(path)
		if n != nil && n.IsRegular() && n.missing == "" {
			h.bytes[n.Identity()] = n.source
		}
	case e.Op == journal.Rename:
		h.reverseRename(t, e, path, from)
	case e.Op == journal.Chmod || e.Has(journal.Append):
		h.reverseEdit(t, e, path)
	case e.Has(journal.Fresh) && !e.Restorable() && !e.IsDir(): // it came and went within its event
	case e.IsDir() && n != nil && n.IsDir():
		if n.implied {
			n.Meta, n.implied = e.Meta, false
		}
	case e.Deletes() || e.Op == journal.Replace || n == nil || !n.IsRegular():
		t.put(path, h.versionOf(e))
	default:
		for _, link := range h.changedBy(e, t, n) {
			origin := link.origin
			*link = *h.versionOf(e)
			link.origin = origin
		}
	}
}

func (h *history) reverseRename(t *tree, e *journal.Entry, path, from string) {
	moved := t.take(path)
	if e.Has(journal.Exchange) {
		if other := t.take(from); other != nil {
			t.put(path, other)
		}
	}
	if moved == nil && !e.Has(journal.Fresh) {
		moved = &node{Meta: e.Meta, missing: "it was removed while keepfs was not watching"}
	}
	if moved != nil {
		t.put(from, moved)
	}
}

// reverseEdit takes back a change that left the old bytes where they were.
func (h *history) reverseEdit(t *tree, e *journal.Entry, path string) {
	n := t.get(path)
	if n == nil || n.Type() != e.Type() {
		if e.Has(journal.Append) && e.Size > 0 && !e.Has(journal.Cache|journal.Housekeeping) {
			t.put(path, &node{Meta: e.Meta, missing: "it is gone, and no version of it is kept"})
		}
		return
	}
	// An append leaves an mtime of its own time, however coarse the disk's clock.
	swapped := e.Has(journal.Append) && !h.events[e.Event].Checkpoint && !n.Mtime.Equal(e.Mtime) && n.Mtime.Before(e.Time.Add(-2*time.Second))
	unseen := swapped || h.changedAfter(n, e) && !h.wentOn(e, n)
	for _, link := range h.changedBy(e, t, n) {
		switch {
		case e.Op == journal.Chmod && !e.Has(journal.Touch):
			link.Mode = e.Mode
		case e.Has(journal.Append) && e.Size == 0:
			link.Size, link.source.Size, link.Mtime = 0, 0, e.Mtime
			if link.missing != "" {
				link.missing, link.throttled, link.source = "", false, journal.Source{}
			}
		case unseen || e.Has(journal.Append) && link.Size < e.Size:
			link.Size, link.Mtime, link.missing = e.Size, e.Mtime, changedUnseen
		case e.Has(journal.Append):
			link.Size, link.source.Size, link.Mtime = e.Size, e.Size, e.Mtime
		default:
			link.Mtime = e.Mtime
		}
	}
}

// follow returns where the file at path belongs in t, if its folder is no longer there because it
// has been moved. later has what has been done to folders since, oldest first.
func follow(t *tree, path string, later []journal.Entry) string {
	home := parentOf(path)
	if t.get(home) != nil {
		return path
	}
	// folder is the nearest above the file that still exists. A later namesake is another folder.
	folder, rest := home, path[len(home):]
	for i := range later {
		switch e := &later[i]; {
		case e.Destroys() && journal.Under(folder, e.Path):
			above := parentOf(e.Path)
			folder, rest = above, folder[len(above):]+rest
		case e.Op != journal.Rename:
		case journal.Under(folder, e.From):
			folder = e.Path + folder[len(e.From):]
		case e.Has(journal.Exchange) && journal.Under(folder, e.Path):
			folder = e.From + folder[len(e.Path):]
		}
	}
	if n := t.get(folder); folder == "" || n == nil || !n.IsDir() {
		return path
	}
	return folder + rest
}
