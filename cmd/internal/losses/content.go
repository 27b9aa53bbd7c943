package losses

import (
	"path"
	"slices"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
	"github.com/keepfs/keepfs/restore"
)

// file returns v as a file that can be read.
func (v *Version) file() *restore.Version {
	if v.database != nil {
		return v.database
	}
	return restore.VersionOf(v.Entry)
}

// successor returns the file that took v's place, as far as its bytes are known, or nil.
func (r *reading) successor(v *Version) *restore.Version {
	for ; v.next != nil; v = v.next {
		if v.next.Restorable() {
			return v.next.file()
		}
	}
	return r.source.file(v.place)
}

// current returns what has become of v's file today, or nil.
func (r *reading) current(v *Version) *restore.Version {
	if v.next == nil {
		return r.source.file(v.place)
	}
	return r.source.file(v.Home())
}

// share returns how much of before is in after, from 0 to 1.
func (r *reading) share(before, after *restore.Version) float64 {
	if after == nil || before.Type() != after.Type() {
		return 0
	}
	if before.Size > headSize && after.Size <= before.Size/2 {
		return 0
	}
	old, read := r.head(before)
	later, readToo := r.head(after)
	if !read || !readToo {
		return 0
	}
	return min(survivingShare(old, later), survivingPages(old, later))
}

func (r *reading) livesOn(before, after *restore.Version) bool { return r.share(before, after) > 0.5 }

// compare finds out what has become of each version's content.
func (r *reading) compare(versions []*Version) {
	r.passOverEdits(versions)
	versions = filter(versions, func(v *Version) bool { return !v.facts.livesOn && !v.facts.gone })
	var files []*restore.Version
	for _, v := range versions {
		files = append(files, v.file(), r.successor(v))
	}
	r.readAhead(files)
	for _, v := range versions {
		if r.continuesRewrite(v) {
			continue
		}
		before, after := v.file(), r.successor(v)
		v.facts.livesOn = r.livesOn(before, after) || v.next != nil && r.livesOn(before, r.current(v))
		if after == nil || v.facts.livesOn {
			continue
		}
		old, _ := r.head(before)
		later, _ := r.head(after)
		v.facts.emptied, v.facts.recompiled = after.Size == 0, compiled(old) && compiled(later)
		v.facts.renewed = v.facts.toolState && 2*after.Size >= before.Size
		if r.writtenByPrevious(v) && r.share(v.previous.file(), before) == 0 {
			v.rewritten, v.facts.agents = v.previous.Time, true
		}
	}
}

// writtenByPrevious reports whether the agent overwrote v minutes after it wrote it, in the event
// that destroyed the version before. If none of that lived on in v, then v is a draft.
func (r *reading) writtenByPrevious(v *Version) bool {
	p := v.previous
	if p == nil || v.Deletes() || !p.Restorable() || p.othersWrote || !byAgent(p.By) || !byAgent(v.By) {
		return false
	}
	start := p.Time.Add(-clockSlack)
	if p.By.Checkpoint {
		start = p.Time.Add(-longestWrite)
	}
	return v.Time.Sub(p.Time) < draftAge && v.Mtime.After(start) && !v.Mtime.After(p.By.End.Add(clockSlack))
}

// continuesRewrite takes v for a draft if the agent made it out of one that was all its own.
func (r *reading) continuesRewrite(v *Version) bool {
	if !r.writtenByPrevious(v) || v.Time.Sub(v.previous.rewritten) >= draftAge {
		return false
	}
	v.rewritten, v.facts.agents = v.previous.rewritten, true
	return true
}

// passOverEdits spares reading every version of a much edited file. If the first of a long row of
// versions of about one size lives on after the last, it takes all of them for edits.
func (r *reading) passOverEdits(versions []*Version) {
	const shortest = 8
	var rows [][]*Version
	var ends []*restore.Version
	inRow := map[*Version]bool{}
	for _, first := range versions {
		if inRow[first] || first.facts.livesOn {
			continue
		}
		if row := r.rowFrom(first); len(row) >= shortest {
			rows, ends = append(rows, row), append(ends, first.file(), r.successor(row[len(row)-1]))
			for _, v := range row {
				inRow[v] = true
			}
		}
	}
	r.readAhead(ends)
	for i, row := range rows {
		if r.livesOn(ends[2*i], ends[2*i+1]) {
			for _, v := range row {
				v.facts.livesOn = true
			}
		}
	}
}

// rowFrom returns first and the versions after it, for as long as one of about its size follows each.
func (r *reading) rowFrom(first *Version) (row []*Version) {
	const longest = 64
	for v := first; v != nil && v.Restorable() && len(row) < longest; v = v.next {
		var size int64
		if v.next != nil {
			size = v.next.Size
		} else if now := r.source.file(v.place); now != nil {
			size = now.Size
		}
		if 4*size < 3*first.Size || 3*size > 4*first.Size {
			break
		}
		row = append(row, v)
	}
	return row
}

// same reports whether other, which may be nil, has v's content.
func (r *reading) same(v *Version, other *restore.Version) bool {
	const large = 16 << 20
	switch {
	case other == nil || other.Missing != "" || other.Type() != v.Type():
		return false
	case !v.IsRegular():
		return other.Target == v.Target
	case other.Size != v.Size:
		return false
	case v.Size > large && other.Mtime.Equal(v.Mtime) && other.Inode == v.Inode:
		return true
	}
	same, err := r.source.Same(v.file().Source, other.Source)
	return same && err == nil
}

// twins are the files that were written in a stretch of the log, and so may be copies.
type twins struct {
	bySize map[int64][]string
	byName map[stamp][]string // without an mtime
}

func (r *reading) findTwins(versions []*Version) {
	const few = 8
	for _, v := range versions {
		if v.Size == 0 || !v.IsRegular() {
			continue
		}
		if r.twins == nil {
			r.twins = r.indexTwins()
		}
		namesakes, others := r.twins.byName[stamp{path: path.Base(v.Home()), size: v.Size}], r.twins.bySize[v.Size]
		for _, other := range slices.Concat(namesakes[:min(len(namesakes), few)], others[:min(len(others), few)]) {
			if other != v.Home() && r.same(v, r.source.file(other)) {
				v.facts.twin = other
				break
			}
		}
	}
}

func (r *reading) indexTwins() *twins {
	t := &twins{map[int64][]string{}, map[stamp][]string{}}
	seen := map[string]bool{}
	looks := 1000 // a mount records a file before it has its size
	for i := range slices.Backward(r.entries) {
		e := &r.entries[i]
		if seen[e.Path] {
			continue
		}
		seen[e.Path] = true
		if e.Deletes() || !e.IsRegular() || r.tree.Generated(e.Path, false) != "" || !r.isWorkPath(e.Path) {
			continue
		}
		size := e.Size
		if (size == 0 || e.Op != journal.Create && e.Op != journal.Rename) && looks > 0 {
			looks--
			if file := r.source.file(e.Path); file != nil {
				size = file.Size
			}
		}
		name := stamp{path: path.Base(e.Path), size: size}
		t.bySize[size], t.byName[name] = append(t.bySize[size], e.Path), append(t.byName[name], e.Path)
	}
	return t
}

func (r *reading) isWorkPath(file string) bool {
	return r.tree.Git(file).Part == class.None && !r.tree.Noise(file)
}
