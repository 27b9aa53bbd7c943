// Package retain decides which versions a prune takes, and why. It reads no disk and no clock.
//
// At its age everything goes that is not pinned, except the last version of a missing file. When
// space is short, versions go by their rank, and the oldest of a rank first. An open loss goes only
// once it has reached that age.
package retain

import (
	"cmp"
	"slices"
	"time"
)

// Large is the size from which a single version matters to a disk.
const Large = 4 << 20

// Rank says how readily a version gives way when space is short. The lowest goes first.
type Rank uint8

// The ranks.
const (
	Noise Rank = iota
	Generated
	Spare
	Edit
	Loss    // an open one
	Missing // an open loss that is the last version of a file, or of a branch, that is still missing
)

// Version is what the rules need to know of a kept version. A million have to fit in memory.
type Version struct {
	ID     uint64
	Time   int64 // when it was kept, in Unix nanoseconds
	Size   int64
	Cost   int64    // bytes that it alone takes
	Shares []uint32 // the parts that it has in common with other versions, as indexes into their sizes
	Rank   Rank
	Pinned bool
}

// Policy says what to take. The zero Policy takes nothing.
type Policy struct {
	All    bool
	Before time.Time // all that is older, unless it is zero
	// Explicit means that the user has typed the limits, so that only a pin spares a version.
	Explicit bool

	OverCap int64 // bytes to free to meet a cap
	// Slack is how far below the cap to go, so that the next prune is not due at once. It is also
	// how much history stays if open losses alone are over the cap.
	Slack int64

	ForDisk int64 // bytes to free because the disk is nearly full
	// ForCopies are amounts to free, in rising order, each of which lets a checkpoint copy one more file.
	ForCopies []int64
}

// Reason says in words why a version goes.
type Reason string

// The reasons that do not depend on a rank.
const (
	Asked Reason = "you named the path"
	Old   Reason = "older than the age limit"
)

// Reason says why a version of rank r goes when space is short.
func (r Rank) Reason() Reason {
	return [...]Reason{
		Noise:     "noise, such as lock files and git's housekeeping",
		Generated: "generated, so a tool can make it again",
		Spare:     "spare, since git or another file has the same bytes",
		Edit:      "the oldest edits of files that live on",
		Loss:      "LOST files, or what they need to come back",
		Missing:   "the last versions of LOST files that are still missing",
	}[r]
}

// Taken is a version that goes.
type Taken struct {
	*Version
	Why   Reason
	Freed int64 // given that those before it have gone
}

// Choose returns the versions that policy takes, in the order in which they give way, and how many
// more only a pin has spared. versions are oldest first, and it changes their order. shared has the
// size of each part that they share, which is freed with the last version that has it.
func Choose(versions []Version, shared []int64, policy Policy) (taken []Taken, pinned int) {
	slices.SortStableFunc(versions, func(a, b Version) int { return cmp.Compare(a.Rank, b.Rank) })
	c := choice{Policy: policy, versions: versions, ledger: newLedger(versions, shared), why: make([]Reason, len(versions)), spared: map[int]bool{}}
	for i := range versions {
		if why := c.expires(&versions[i]); why != "" {
			c.take(i, why)
		}
	}
	c.meetCap()
	c.relieveDisk()

	replay := newLedger(versions, shared)
	for _, i := range c.order {
		if c.why[i] != "" {
			taken = append(taken, Taken{&versions[i], c.why[i], replay.release(&versions[i])})
		}
	}
	return taken, len(c.spared)
}

// choice is Choose at work.
type choice struct {
	Policy
	versions []Version
	ledger   ledger
	why      []Reason     // for each version that goes
	order    []int        // in which they were taken
	spared   map[int]bool // by a pin
}

func (c *choice) isOld(v *Version) bool { return !c.Before.IsZero() && v.Time < c.Before.UnixNano() }

func (c *choice) expires(v *Version) Reason {
	switch {
	case c.All:
		return Asked
	case c.isOld(v) && (v.Rank < Missing || c.Explicit):
		return Old
	}
	return ""
}

// givesWay reports whether v may go for want of space.
func (c *choice) givesWay(v *Version) bool { return v.Rank < Loss || c.isOld(v) || c.Explicit }

func (c *choice) meetCap() {
	if c.OverCap <= c.ledger.freed {
		return
	}
	most := c.potential(c.givesWay)
	goal := min(c.OverCap+c.Slack, most-c.Slack)
	if most >= c.OverCap {
		goal = max(goal, c.OverCap)
	}
	c.free(c.OverCap+c.Slack, func(v *Version) bool { return v.Rank < Spare })
	c.free(goal, func(v *Version) bool { return v.Rank <= Edit })
	c.free(min(goal, c.OverCap), c.givesWay)
	c.giveBack(goal)
}

// Worthwhile returns the least that is worth freeing on a disk that lacks so many bytes. Less than
// that would cost history and change nothing, since other files have filled the disk.
func Worthwhile(lacking int64) int64 { return min(lacking, max(Large, lacking/10)) }

func (c *choice) relieveDisk() {
	if c.ForDisk <= 0 && len(c.ForCopies) == 0 {
		return
	}
	helps := func(v *Version) bool { return c.givesWay(v) && (v.Rank < Edit || v.Size >= Large) }
	ordinary := func(v *Version) bool { return helps(v) && v.Rank <= Edit }
	most, goal := c.potential(helps), int64(0)
	for _, enough := range append([]int64{c.ForDisk}, c.ForCopies...) {
		if enough <= most {
			goal = max(goal, enough)
		}
	}
	c.free(goal, helps) // what may be the only copy goes only if that ends a shortage
	if c.potential(ordinary) >= Worthwhile(c.ForDisk) {
		c.free(c.ForDisk, ordinary)
	}
	c.giveBack(max(goal, c.ForDisk, c.OverCap+c.Slack))
}

// potential returns how much would be freed in all if the eligible versions went too.
func (c *choice) potential(eligible func(*Version) bool) int64 {
	trial := c.ledger
	trial.holders = slices.Clone(trial.holders)
	for i := range c.versions {
		if v := &c.versions[i]; c.why[i] == "" && !v.Pinned && eligible(v) {
			trial.release(v)
		}
	}
	return trial.freed
}

// free takes eligible versions until goal bytes are freed in all.
func (c *choice) free(goal int64, eligible func(*Version) bool) {
	for i := 0; i < len(c.versions) && c.ledger.freed < goal; i++ {
		if v := &c.versions[i]; c.why[i] == "" && v.Cost > 0 && eligible(v) {
			c.take(i, v.Rank.Reason())
		}
	}
}

func (c *choice) take(i int, why Reason) {
	if c.versions[i].Pinned {
		c.spared[i] = true
		return
	}
	c.ledger.release(&c.versions[i])
	c.why[i], c.order = why, append(c.order, i)
}

// giveBack spares the small work for which a larger version, taken after it, has made room.
func (c *choice) giveBack(goal int64) {
	for _, i := range slices.Backward(c.order) {
		v := &c.versions[i]
		if c.expires(v) != "" || v.Rank < Spare || v.Size >= Large {
			continue
		}
		if c.ledger.hold(v); c.ledger.freed >= goal {
			c.why[i] = ""
		} else {
			c.ledger.release(v)
		}
	}
	c.order = slices.DeleteFunc(c.order, func(i int) bool { return c.why[i] == "" })
}
