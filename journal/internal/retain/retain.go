// Package retain decides which versions a prune takes, and why. It reads no disk and no clock.
//
// Everything unpinned goes at its age. When space is short, noise and generated versions go first,
// and then the middle of each path's history, the costliest first. A path's first and newest
// versions, and the last of a missing file, go only by age or by an explicit limit.
package retain

import (
	"cmp"
	"slices"
	"time"
)

// Rank says how readily a version gives way when space is short. The lowest goes first.
type Rank uint8

// The ranks. The caller gives work as Middle, and Choose finds which of it ranks higher.
const (
	Noise Rank = iota
	Generated
	Middle
	End  // a path's first or newest version
	Last // of a missing file
)

// Version is what the rules need to know of a kept version. A million have to fit in memory.
type Version struct {
	ID     uint64
	Path   uint64 // equal for the versions of one path
	Time   int64  // when it was kept, in Unix nanoseconds
	Size   int64
	Cost   int64 // bytes that taking it frees
	Today  int64 // the size of what is at its path now
	Rank   Rank
	Pinned bool
}

// Policy says what to take. The zero Policy takes nothing.
type Policy struct {
	All    bool
	Before time.Time // all that is older, unless it is zero
	Free   int64     // bytes to free in all, as far as the ranks allow
	// Explicit means that the user has asked for Free, so that every rank gives way.
	Explicit bool
}

// Reason says in words why a version goes.
type Reason string

// The reasons.
const (
	Asked        Reason = "you named the path"
	Old          Reason = "older than the age limit"
	IsNoise      Reason = "noise, such as lock files and git's housekeeping"
	IsGenerated  Reason = "generated, so a tool can make it again"
	InTheMiddle  Reason = "in the middle of a path's history"
	AtAnEnd      Reason = "a path's first or newest version, which only --max-size takes"
	OfAMissedOne Reason = "the last version of a missing file, which only --max-size takes"
)

var reasonOf = [...]Reason{Noise: IsNoise, Generated: IsGenerated, Middle: InTheMiddle, End: AtAnEnd, Last: OfAMissedOne}

// Taken is a version that goes.
type Taken struct {
	*Version
	Why Reason
}

// Choose returns the versions that policy takes, and how many more only a pin has spared.
// versions are oldest first. It changes their ranks and their order.
func Choose(versions []Version, policy Policy) (taken []Taken, pinned int) {
	if policy.Free > 0 {
		rankWork(versions)
		slices.SortStableFunc(versions, givesWayFirst)
	}
	needed := policy.Free
	take := func(v *Version, why Reason) {
		if v.Pinned {
			pinned++
			return
		}
		taken, needed = append(taken, Taken{v, why}), needed-v.Cost
	}
	for i := range versions {
		if why := policy.expires(&versions[i]); why != "" {
			take(&versions[i], why)
		}
	}
	expired := len(taken)
	for i := range versions {
		v := &versions[i]
		if needed > 0 && v.Cost > 0 && policy.expires(v) == "" && (v.Rank <= Middle || policy.Explicit) {
			take(v, reasonOf[v.Rank])
		}
	}
	// The last one taken may have made room for smaller work that went before it.
	for i := len(taken) - 1; i >= expired && taken[i].Rank >= Middle; i-- {
		if needed+taken[i].Cost <= 0 {
			needed += taken[i].Cost
			taken[i].Version = nil
		}
	}
	return slices.DeleteFunc(taken, func(t Taken) bool { return t.Version == nil }), pinned
}

func (p *Policy) expires(v *Version) Reason {
	switch {
	case p.All:
		return Asked
	case !p.Before.IsZero() && v.Time < p.Before.UnixNano():
		return Old
	}
	return ""
}

func givesWayFirst(a, b Version) int {
	if a.Rank != b.Rank || a.Rank < Middle {
		return cmp.Compare(a.Rank, b.Rank)
	}
	return cmp.Compare(b.Cost, a.Cost)
}

// rankWork finds the ends of each path's history. An empty version is no end: it would stand in
// for the content that was there before.
func rankWork(versions []Version) {
	newest := map[uint64]*Version{}
	for i := range versions {
		v := &versions[i]
		if v.Rank != Middle || v.Size == 0 {
			continue
		}
		before := newest[v.Path]
		switch {
		case before == nil:
			v.Rank = End
		case goneIf(before, v.Size):
			before.Rank = Last
		}
		newest[v.Path] = v
	}
	for _, v := range newest {
		v.Rank = End
		if goneIf(v, v.Today) {
			v.Rank = Last
		}
	}
}

// goneIf reports whether v's file is as good as missing if one of that size follows it, as a new
// database follows a deleted one.
func goneIf(v *Version, size int64) bool { return size*10 < v.Size }
