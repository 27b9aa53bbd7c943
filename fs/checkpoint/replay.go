package checkpoint

import (
	"path"
	"slices"

	"github.com/keepfs/keepfs/journal"
)

// told says which changes to a file have their entries already. An entry has the state before a
// change, so the one after it is not known, and whatever a checkpoint finds there is taken for it.
type told uint8

const (
	toldMode told = 1 << iota
	toldMtime
	toldBytes
	toldAll = toldMode | toldMtime | toldBytes
)

func toldBy(e *journal.Entry) told {
	switch {
	case e.Op != journal.Chmod:
		return toldAll
	case e.Has(journal.Touch):
		return toldMtime
	}
	return toldMode
}

// replay applies to the last checkpoint's tree what a recovery or a mount has logged since, so that
// a comparison finds only what has no entry yet. Today's tree shares nodes with that one, so replay
// changes clones.
type replay struct {
	root *node
	// byInode is for files with several names: a change in place is recorded under only one.
	byInode map[uint64]told
	ousted  []ousted
}

// ousted is a copy whose file an entry has destroyed, or taken out of a checkpoint's sight.
type ousted struct {
	*node
	by *journal.Entry // nil if it is not known
}

func replayOn(old *node, entries []journal.Entry) replay {
	r := replay{root: old.clone(), byInode: map[uint64]told{}}
	for i := range entries {
		r.apply(&entries[i])
	}
	return r
}

func (r *replay) apply(e *journal.Entry) {
	switch {
	case e.Has(journal.Orphan):
	case e.Op == journal.Create:
		r.put(e.Path, created(e), e)
	case e.Op == journal.Rename:
		r.rename(e)
	case e.Deletes(), e.Op == journal.Replace:
		r.oust(r.take(e.Path), e)
	default:
		r.edit(e)
	}
}

// created returns the node of what e made. A recovery logs a file as it has put it there, without
// an inode. A mount logs an empty one, and not what the same command then does to it.
func created(e *journal.Entry) *node {
	n := &node{path: e.Path, replayed: true, placed: e.Inode == 0}
	n.setInfo(&journal.Info{Meta: e.Meta})
	if !n.placed {
		n.told = toldAll
	}
	if n.isRegular() {
		n.state = pending
	}
	if e.Target != "" || len(e.Xattrs) > 0 {
		n.rare = &rare{e.Target, e.Xattrs}
	}
	return n
}

// placedBy returns the files that recoveries have put back.
func placedBy(entries []journal.Entry) (files []string) {
	for i := range entries {
		if e := &entries[i]; e.Op == journal.Create && e.Inode == 0 && !e.IsDir() {
			files = append(files, e.Path)
		}
	}
	return files
}

// foldersAbove returns the folders in or below which entries have changed something. It returns nil if
// their paths do not show all of those, as when a folder has moved, or a file has other names.
func foldersAbove(entries []journal.Entry) map[string]bool {
	folders := map[string]bool{}
	for i := range entries {
		e := &entries[i]
		hasOtherNames := e.IsRegular() && e.Links > 1 && e.Op != journal.Create
		if hasOtherNames || e.Op == journal.Rename && e.MovesFolder() {
			return nil
		}
		for _, file := range [...]string{e.Path, e.From} {
			for folder := path.Dir(file); !folders[folder]; folder = path.Dir(folder) {
				folders[folder] = true
			}
		}
	}
	return folders
}

func (r *replay) rename(e *journal.Entry) {
	moved := r.take(e.From)
	if e.Has(journal.Exchange) {
		r.put(e.From, r.take(e.Path), e)
	}
	if moved == nil { // what comes from a place that was left out is not new
		moved = &node{mode: e.Mode, state: generated}
	}
	r.put(e.Path, moved, e)
}

func (r *replay) edit(e *journal.Entry) {
	if e.IsRegular() && e.Links > 1 {
		r.byInode[e.Inode] |= toldBy(e)
	}
	n := r.own(e.Path)
	if n == nil {
		return
	}
	n.told |= toldBy(e)
	if n.told&toldBytes != 0 && n.slot != 0 {
		r.ousted = append(r.ousted, ousted{n.clone(), e})
		n.held, n.state = held{}, pending
	}
}

func (r *replay) oust(top *node, by *journal.Entry) {
	if top == nil {
		return
	}
	for n := range top.all {
		if n.slot != 0 && !n.taken {
			r.ousted = append(r.ousted, ousted{n.clone(), by})
		}
		n.taken = true
	}
}

// own returns the node at file, as one that may be changed, or nil if there is none or it is left out.
func (r *replay) own(file string) *node {
	if file == "." {
		return r.root
	}
	folder := r.own(path.Dir(file))
	if folder == nil {
		return nil
	}
	i, found := folder.search(path.Base(file))
	if !found || folder.children[i].leftOut() {
		return nil
	}
	if !folder.children[i].replayed {
		folder.children[i] = folder.children[i].clone()
	}
	return folder.children[i]
}

// take removes and returns the node at file, or nil.
func (r *replay) take(file string) *node {
	folder := r.own(path.Dir(file))
	if folder == nil {
		return nil
	}
	i, found := folder.search(path.Base(file))
	if !found {
		return nil
	}
	n := folder.children[i]
	folder.children = slices.Delete(folder.children, i, i+1)
	return n
}

// put makes n, which may be nil, the node at file.
func (r *replay) put(file string, n *node, by *journal.Entry) {
	r.oust(r.take(file), by)
	r.leadTo(path.Dir(file))
	folder := r.own(path.Dir(file))
	if n == nil || folder == nil || !folder.isDir() {
		r.oust(n, by)
		return
	}
	i, _ := folder.search(path.Base(file))
	folder.children = slices.Insert(folder.children, i, n.movedTo(file))
}

func (n *node) clone() *node {
	clone := *n
	clone.children, clone.replayed = slices.Clone(n.children), true
	return &clone
}

// movedTo returns a clone of all of n, at another path.
func (n *node) movedTo(file string) *node {
	moved := n.clone()
	moved.path = file
	for i, child := range n.children {
		moved.children[i] = child.movedTo(join(file, child.name()))
	}
	return moved
}
