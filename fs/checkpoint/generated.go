package checkpoint

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// What a checkpoint keeps of each build folder, besides work. The first bounds the time that every
// checkpoint takes, and the second that of one after a build.
const (
	MaxBuildFiles = 1000 // folders included, nearest to the top first
	MaxBuildBytes = 100 << 20
)

// role is what a node is worth by where it lies. The manifest marks it.
type role uint8

const (
	ordinary role = iota
	output        // in a generated folder
	work          // in one too, but git tracks it or a file tool has written it
)

var roleMarks = [...]string{ordinary: "", output: "~", work: "!"}

// cutRole parts a state's name from the mark that follows it.
func cutRole(word []byte) ([]byte, role) {
	for _, r := range [...]role{output, work} {
		if name, marked := bytes.CutSuffix(word, []byte(roleMarks[r])); marked {
			return name, r
		}
	}
	return word, ordinary
}

// region is the scan of one generated folder. Of a tool's, only work is looked at. A build's is
// listed level by level, and each of its subfolders that no longer fits is treated as a tool's.
type region struct {
	*scanner
	work     map[string]bool
	leads    map[string][]string // by folder: the names on the way to work
	room     int                 // for more files and folders
	listings []*listing
}

// generatedFolder returns the node for a generated folder that lies in no other.
func (s *scanner) generatedFolder(folder string, info *journal.Info, was *node, v verdict) *node {
	r := &region{scanner: s, work: map[string]bool{}, leads: map[string][]string{}, room: MaxBuildFiles}
	r.findWork(folder, was, v)
	var top *node
	r.add(folder, *info, was, &top, v.maker == class.Build)
	for done := 0; done < len(r.listings); {
		level := r.listings[done:]
		done = len(r.listings)
		slices.SortStableFunc(level, func(a, b *listing) int { return cmp.Compare(a.info.Size, b.info.Size) })
		for _, l := range level {
			l.fill(journal.Location{Dir: s.archive.Root(), Name: l.dir})
		}
	}
	r.limitBytes()
	r.listings[0].stamp = v.stamp
	for _, l := range slices.Backward(r.listings) {
		*l.result = l.finish()
	}
	return top
}

// findWork finds the files in folder that are kept in any case, at their ordinary worth.
func (r *region) findWork(folder string, was *node, v verdict) {
	if was != nil {
		for n := range was.all {
			if n.role == work {
				r.noteWork(folder, n.path)
			}
		}
	}
	named := slices.Concat(v.tracked, r.Announced, r.Written)
	if v.maker == class.Tool {
		// What a checkpoint had kept of a tool's folder was work. Only a mount keeps all of one.
		placed := slices.DeleteFunc(slices.Clone(r.placed), func(file string) bool { return !journal.Under(file, folder) })
		if len(placed) <= MaxBuildFiles {
			named = append(named, placed...)
		}
	}
	for _, file := range named {
		r.noteWork(folder, file)
	}
}

func (r *region) noteWork(folder, file string) {
	if r.work[file] || !strings.HasPrefix(file, folder+"/") {
		return
	}
	r.work[file] = true
	for known := false; file != folder && !known; file = path.Dir(file) {
		above := path.Dir(file)
		known, r.leads[above] = len(r.leads[above]) > 0, append(r.leads[above], path.Base(file))
	}
}

// add queues a folder, which is listed whole only if it may be and there is room.
func (r *region) add(folder string, info journal.Info, was *node, result **node, whole bool) {
	l := r.newListing(folder, &info, was)
	l.region, l.result, l.role = r, result, output
	// Listing a large folder only to find it too large again would slow down every hook.
	stillTooLarge := was != nil && was.incomplete() && was.inode == info.Inode && was.mtime == info.Mtime.UnixNano()
	l.sparse = !whole || stillTooLarge
	r.listings = append(r.listings, l)
}

// visitFolder is for a subfolder of l.
func (r *region) visitFolder(l *listing, folder string, info journal.Info, was *node, result **node) {
	whole := !l.sparse
	if known := was != nil && was.state == listed; whole && !known {
		whole = r.makerOf(folder) != class.Tool
	}
	r.add(folder, info, was, result, whole)
}

// fits takes room for the count names in a folder, if there is so much.
func (r *region) fits(count int) bool {
	if count > r.room {
		return false
	}
	r.room -= count
	return true
}

// limitBytes leaves out the largest files that are output, until the rest fit.
func (r *region) limitBytes() {
	type file struct {
		in *listing
		at **node
	}
	var files []file
	var total int64
	for _, l := range r.listings {
		for i, n := range l.children {
			if n != nil && n.isRegular() && n.role == output {
				files, total = append(files, file{l, &l.children[i]}), total+n.size
			}
		}
	}
	if total <= MaxBuildBytes {
		return
	}
	slices.SortStableFunc(files, func(a, b file) int { return cmp.Compare((*b.at).size, (*a.at).size) })
	for _, f := range files {
		if total <= MaxBuildBytes {
			break
		}
		n := **f.at
		total -= n.size
		n.state, n.held, n.racy = generated, held{}, false
		*f.at = &n
		if was := f.in.was.child(n.name()); was != nil && was.state == generated && was.identity() == n.identity() {
			*f.at = was
		}
	}
}

// outOfSight accounts for was, which belongs at file, where the scan has not looked. What is still
// there has not been lost, and only gives up its copy.
func (c *comparison) outOfSight(was *node, file string) {
	if was.taken {
		return
	}
	info, err := journal.InfoAt(c.root, file)
	strayed := was.role == ordinary && !was.replayed && !was.leftOut() && !was.neverListed() // work that was moved there keeps a version
	switch {
	case err != nil || info.Mode&typeMask != was.kind() || strayed:
		c.unpaired = append(c.unpaired, was)
	case was.isDir():
		was.taken = true
		for _, child := range was.children {
			c.outOfSight(child, join(file, child.name()))
		}
	case was.slot != 0 && info.Identity() != was.identity():
		c.destroy(journal.Write, was, file, &node{path: file, mode: info.Mode, state: generated, role: output})
	default:
		c.forget(was)
	}
}

// worth returns the flags that say what ch is about, if that lies in a generated folder.
func (ch *change) worth() (flags journal.Flags) {
	isOutput := func(n *node) bool {
		return n == nil || n.role == output || n.state == generated || n.role == ordinary && !n.isDir() && class.Generated(n.name())
	}
	switch {
	case ch.was != nil && ch.was.role == work, ch.is != nil && ch.is.role == work:
		return journal.Work
	case ch.op == journal.Rmdir && ch.was.incomplete() && !ch.was.isLead():
		return journal.Cache | journal.Missed
	case isOutput(ch.was) && isOutput(ch.is):
		return journal.Cache
	case ch.op == journal.Rmdir && ch.was.state == inCloud && ch.was.neverListed():
		return journal.Missed
	}
	return 0
}
