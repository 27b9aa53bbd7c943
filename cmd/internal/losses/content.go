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

// outcome returns the file that took v's place once v's event was over, or nil. An event may empty a
// file before it fills it.
func (r *reading) outcome(v *Version) *restore.Version {
	for v.next != nil && v.next.Event == v.Event {
		v = v.next
	}
	return r.successor(v)
}

// compare finds out what has become of each version's content.
func (r *reading) compare(versions []*Version) {
	const atOnce = 128
	for some := range slices.Chunk(filter(versions, func(v *Version) bool { return !v.facts.livesOn && !v.facts.gone }), atOnce) {
		var files []*restore.Version
		for _, v := range some {
			files = append(files, v.file(), r.successor(v))
		}
		r.readAhead(files)
		for _, v := range some {
			r.compareOne(v)
		}
	}
}

func (r *reading) compareOne(v *Version) {
	f, before, after := &v.facts, v.file(), r.successor(v)
	fate := r.fateOf(before, after)
	if !fate.livesOn() && v.next != nil && v.next.Event == v.Event {
		after = r.outcome(v)
		fate = r.fateOf(before, after)
	}
	// Other lines that have made up its size again do not bring back those that it lost.
	returned := func() bool { return v.next != nil && r.fateOf(before, r.current(v)).share >= 2.0/3 }
	if f.livesOn = fate.livesOn() || returned(); f.livesOn || after == nil {
		return
	}
	f.cut, f.recompiled = fate.cut, fate.recompiled
	f.renewed = f.toolState && 2*after.Size >= before.Size
	f.rewrittenAgain = followsInTurn(v.previous, v) && !r.fateOf(v.previous.file(), before).livesOn()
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
