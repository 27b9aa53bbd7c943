package journal

import (
	"cmp"
	"slices"
	"time"

	"github.com/keepfs/keepfs/journal/internal/retain"
)

// Rank says how readily a version gives way when space is short. The lowest goes first.
type Rank = retain.Rank

// The ranks, which package retain describes.
const (
	RankNoise     = retain.Noise
	RankGenerated = retain.Generated
	RankSpare     = retain.Spare
	RankEdit      = retain.Edit
	RankLoss      = retain.Loss
	RankMissing   = retain.Missing
)

// Ranked is the judgement of one entry's version.
type Ranked struct {
	Entry  uint64
	Rank   Rank
	Pinned bool // a version of a pinned event needs it
}

// Ranking is in the order of the entries. A version that it lacks has the highest rank. If it has
// an entry that destroyed nothing, retention leaves that in the log.
type Ranking []Ranked

func (r Ranking) of(entry uint64) (_ Ranked, found bool) {
	i, found := slices.BinarySearchFunc(r, entry, func(r Ranked, id uint64) int { return cmp.Compare(r.Entry, id) })
	if !found {
		return Ranked{Entry: entry, Rank: RankMissing}, false
	}
	return r[i], true
}

// Retention is how long and how much an archive keeps by itself. A limit of zero is none.
type Retention struct {
	MaxAge  time.Duration
	MaxSize int64
}

// Policy returns the prune that r asks for now, but for its Ranking.
func (r Retention) Policy() Policy {
	policy := Policy{MaxSize: r.MaxSize, Retention: true}
	if r.MaxAge > 0 {
		policy.Before = time.Now().Add(-r.MaxAge)
	}
	return policy
}

// Pressure is how an archive stands against its limits.
type Pressure struct {
	Stored int64 // bytes that the versions take at most: see Usage
	// Due means that it is over a limit, and a prune is worth its look at every version. An archive that
	// the last one had to leave over its limits is due again once it has grown, or after a while.
	Due bool
}

// Pressure is quick. waiting are as in Policy.
func (a *Archive) Pressure(r Retention, waiting []int64) (p Pressure, err error) {
	if a.unused() || a.readOnly {
		return p, nil
	}
	var last retained
	var oldest time.Time
	err = a.view(func(tx indexTx) error {
		sum, err := tx.summary()
		if err != nil {
			return err
		}
		p.Stored, last = sum.Stored-sum.Saved, sum.Retained
		return tx.eachEntry(0, func(e *Entry) bool {
			oldest = e.Time
			return false
		})
	})
	if err != nil || oldest.IsZero() {
		return p, err
	}
	const day = 24 * time.Hour
	grown, stale := p.Stored-last.Left, time.Since(last.Time).Abs() > min(cmp.Or(r.MaxAge/30, day), day)
	least := a.leastWorthFreeing(waiting)
	expired := r.MaxAge > 0 && time.Since(oldest) > r.MaxAge
	overCap := r.MaxSize > 0 && p.Stored > r.MaxSize
	short := least > 0 && p.Stored >= least
	over := expired || overCap || short

	stuckOverCap := last.Cap > 0 && last.Cap <= r.MaxSize && last.Left > r.MaxSize && grown <= r.MaxSize/20
	stuckShort := last.Short && grown < min(least, Large)
	newlyOver := overCap && !stuckOverCap || short && !stuckShort
	p.Due = over && (stale || newlyOver) && !a.recovering()
	return p, nil
}

func (a *Archive) recovering() bool {
	a.careMu.Lock()
	defer a.careMu.Unlock()
	return a.staging > 0
}

// leastWorthFreeing returns how many bytes a prune must free to be of any help to the disk, or 0 if that needs none.
func (a *Archive) leastWorthFreeing(waiting []int64) int64 {
	amounts := a.roomToMake(waiting)
	if lacking := a.lowDisk(); lacking > 0 {
		amounts = append(amounts, retain.Worthwhile(lacking))
	}
	if len(amounts) == 0 {
		return 0
	}
	return slices.Min(amounts)
}

// Crowding is how much of a nearly full disk is the archive's doing.
type Crowding struct {
	Free   int64 // bytes of the disk
	Stored int64 // bytes that the versions take; zero if the disk has room, or they are too few to matter
}

// Crowding is quick while the disk has room.
func (a *Archive) Crowding() (c Crowding, err error) {
	// A mount cannot stop keeping, so it has to speak well before the disk is full.
	free, total := a.diskSpace()
	early := min(total/5, 10<<30)
	if free >= early || a.unused() {
		return c, nil
	}
	matter := max(free, Large)
	sum, err := a.summary()
	if err != nil || sum.Stored-sum.Saved <= matter {
		return c, err
	}
	stored, err := a.Usage()
	if stored > matter {
		c = Crowding{free, stored}
	}
	return c, err
}

// Apportion returns how many bytes each of several archives must free, if they take total together
// and are to fit in budget. steps are from a dry run that takes all it may of each.
func Apportion(steps [][]PruneStep, total, budget int64) []int64 {
	var versions []retain.Version
	for archive, own := range steps {
		for _, step := range own {
			// As large ones, they go strictly in order.
			versions = append(versions, retain.Version{ID: uint64(archive), Time: step.Time.UnixNano(), Rank: step.Rank, Size: Large, Cost: step.Freed})
		}
	}
	slices.SortStableFunc(versions, func(a, b retain.Version) int { return cmp.Compare(a.Time, b.Time) })
	taken, _ := retain.Choose(versions, nil, retain.Policy{Explicit: true, OverCap: total - budget, Slack: budget / 10})
	shares := make([]int64, len(steps))
	for _, v := range taken {
		shares[v.ID] += v.Freed
	}
	return shares
}

// lowDisk returns how many bytes should be freed for the disk's sake: none until less than 5% and
// 5 GiB are free, and then a little more than it takes.
func (a *Archive) lowDisk() int64 {
	free, total := a.diskSpace()
	if low := min(total/20, 5<<30); free < low {
		return low + low/10 - free
	}
	return 0
}

// Large is the size from which a copy is a list of pieces, unless it is a clone, and from which a file
// is the first to be left out when the disk is nearly full.
const Large = retain.Large

// room returns how many bytes checkpoints may add to the disk in small files, and how many in large
// ones. Those stop earlier, so that they do not crowd out the day's edits. Either may be negative.
func (a *Archive) room() (small, large int64) {
	free, total := a.diskSpace()
	untouched := min(total/20, 1<<30)
	return free - untouched, free - untouched - untouched/2
}

// Room returns how many bytes the copy of a file of size may add to the disk.
func (a *Archive) Room(size int64) int64 {
	small, large := a.room()
	if size >= Large {
		return max(large, 0)
	}
	return max(small, 0)
}

// roomToMake returns how many bytes must be freed for one of the waiting files to fit, for two, and so on.
func (a *Archive) roomToMake(waiting []int64) (amounts []int64) {
	small, large := a.room()
	var sum int64
	for _, size := range slices.Sorted(slices.Values(waiting)) {
		sum += size
		lacking := sum - small
		if size >= Large {
			lacking = sum - large
		}
		if lacking > 0 {
			amounts = append(amounts, lacking)
		}
	}
	return amounts
}
