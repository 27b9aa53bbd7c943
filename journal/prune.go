package journal

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/keepfs/keepfs/journal/internal/retain"
)

// Policy says what a prune takes. Pinned events are always spared, and the zero Policy takes nothing.
type Policy struct {
	// Before takes every entry older than it, unless it is zero.
	Before time.Time
	// MaxSize takes versions, the least valuable first, until the rest fits. Zero and NoLimit take none.
	MaxSize int64
	// Scope confines the prune to some paths. With no other limit, all their versions go.
	Scope Scope
	// Retention makes MaxSize spare each path's first and newest versions and the last of a missing
	// file, and lowers it when the disk runs low.
	Retention bool
	DryRun    bool
}

// PruneReport says what a prune took.
type PruneReport struct {
	Versions int
	Freed    int64
	Records  int   // entries taken out of the history
	Left     int64 // bytes still kept
	Pinned   int   // versions that only a pin spared
	// Renamed are later names of the scope's files, whose unchanged versions were taken too.
	Renamed []string
	// Twins are paths outside the scope whose versions stay, and have the same bytes or came from them.
	Twins []string
	// Reasons says why the versions went, in the order in which they gave way.
	Reasons []PruneReason
}

// PruneReason sums up the versions that a prune took for one reason.
type PruneReason struct {
	Why      string
	Versions int
	Freed    int64
	Paths    []string // of the first few
}

// purges reports whether p takes every version in its scope, as for a leaked secret.
func (p *Policy) purges() bool {
	return !p.Scope.Whole() && p.Before.IsZero() && p.MaxSize <= 0 && !p.Retention
}

// count adds the version of entry id. One without a kept file costs nothing, and is not counted.
func (r *PruneReport) count(tx indexTx, id uint64, cost int64, why retain.Reason) error {
	const few = 20
	if cost == 0 {
		return nil
	}
	r.Versions, r.Freed, r.Left = r.Versions+1, r.Freed+cost, r.Left-cost
	i := slices.IndexFunc(r.Reasons, func(reason PruneReason) bool { return reason.Why == string(why) })
	if i < 0 {
		i, r.Reasons = len(r.Reasons), append(r.Reasons, PruneReason{Why: string(why)})
	}
	reason := &r.Reasons[i]
	reason.Versions, reason.Freed = reason.Versions+1, reason.Freed+cost
	if reason.Versions > few {
		return nil
	}
	e, _, err := tx.entry(id)
	reason.Paths = appendName(reason.Paths, e.Home())
	return err
}

var errRecovering = errors.New("a recovery is under way: try again when it has finished")

// Prune really deletes the versions that policy names.
func (a *Archive) Prune(policy Policy) (PruneReport, error) {
	a.careMu.Lock()
	defer a.careMu.Unlock()
	return a.prune(policy, false)
}

// prune, when lazy, rewrites the log only if that shrinks it by much.
func (a *Archive) prune(policy Policy, lazy bool) (PruneReport, error) {
	if a.staging > 0 {
		return PruneReport{}, errRecovering
	}
	var choice *selection
	err := a.view(func(tx indexTx) (err error) {
		choice, err = a.selectVersions(tx, policy)
		return err
	})
	if err != nil {
		return PruneReport{}, err
	}
	if policy.DryRun {
		return choice.report, nil
	}
	if a.mounted && a.takesPrivateCopy(policy) {
		if err := a.removePrivateCopy(); err != nil {
			return PruneReport{}, err
		}
	}
	for batch := range slices.Chunk(choice.taken, 1000) {
		if err := a.removeVersions(batch); err != nil {
			return choice.report, err
		}
	}
	a.hasher = hasher{}
	changed := len(choice.taken) > 0 || choice.report.Records > 0 || len(choice.rewrite.scrub) > 0
	if !changed || lazy && choice.report.Records*4 < choice.entries {
		return choice.report, nil
	}
	if err := a.compact(choice.rewrite); err != nil {
		return choice.report, fmt.Errorf("the versions are gone, but the log could not be shrunk: %w", err)
	}
	if a.mounted {
		a.fillReserve(reserveInUse)
	}
	return choice.report, nil
}

// takesPrivateCopy reports whether policy takes the private copy of a mounted project. That is as
// old as the mount, and would go on holding what the user wants gone.
func (a *Archive) takesPrivateCopy(policy Policy) bool {
	copied, err := Location{a.dir, currentName}.stat()
	return err == nil && (!policy.Retention || copied.Mtime.Before(policy.Before))
}

func (a *Archive) removeVersions(ids []uint64) error {
	gone := record{Gone: &removal{Pruned.String(), ids}}
	noteErr := a.attempt("prune: note", func() error { return a.noteDurably(gone) })
	if noteErr != nil && !noRoom(noteErr) {
		return noteErr
	}
	for _, id := range ids {
		if err := a.attempt("prune: remove", func() error { return a.removeKept(id) }); err != nil {
			return err
		}
	}
	if noteErr != nil { // the disk was too full even for the note
		return a.noteDurably(gone)
	}
	return nil
}

// lowDisk returns how many bytes should be freed for the disk's sake.
func (a *Archive) lowDisk() int64 {
	free, total := a.diskSpace()
	return max(min(total/20, 5<<30)-free, 0)
}
