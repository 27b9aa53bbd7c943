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
	// MaxSize takes versions, the least valuable first, until the rest fits. Zero takes none.
	MaxSize int64
	// Scope confines the prune to some paths. With no other limit, all their versions go.
	Scope Scope
	// Retention means that the limits are settings, and were not typed. They then spare open losses
	// as docs/settings.md says, and versions also go when the disk runs low.
	Retention bool
	// Free takes versions as MaxSize does, until so many bytes are freed.
	Free int64
	// Waiting has the sizes of the files that a checkpoint had no room for. Retention makes room for them.
	Waiting []int64
	// Ranking says what the versions are worth.
	Ranking Ranking
	// Lazy rewrites the log only if that shrinks it by much.
	Lazy   bool
	DryRun bool
}

// PruneReport says what a prune took.
type PruneReport struct {
	versionsLeft int // of which Left tells; a mount may have kept more since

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
	// Missing are the last versions of missing files among them, which went for want of space.
	Missing PruneReason
	// Steps has, for a dry run, what each stretch of versions frees, in the order in which they give way.
	Steps []PruneStep
}

// PruneStep is some versions of one rank, kept at about the same time.
type PruneStep struct {
	Rank  Rank
	Time  time.Time
	Freed int64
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

// count adds a version that goes. One without a kept file costs nothing, and is not counted.
func (r *PruneReport) count(tx indexTx, v retain.Taken) error {
	if v.Cost == 0 {
		return nil
	}
	r.versionsLeft--
	r.Versions, r.Freed, r.Left = r.Versions+1, r.Freed+v.Freed, max(r.Left-v.Freed, 0)
	i := slices.IndexFunc(r.Reasons, func(reason PruneReason) bool { return reason.Why == string(v.Why) })
	if i < 0 {
		i, r.Reasons = len(r.Reasons), append(r.Reasons, PruneReason{Why: string(v.Why)})
	}
	err := r.Reasons[i].count(tx, v)
	if v.Why == RankMissing.Reason() {
		r.Missing = r.Reasons[i]
	}
	return err
}

func (r *PruneReason) count(tx indexTx, v retain.Taken) error {
	const few = 20
	r.Versions, r.Freed = r.Versions+1, r.Freed+v.Freed
	if r.Versions > few {
		return nil
	}
	e, _, err := tx.entry(v.ID)
	r.Paths = appendName(r.Paths, e.Home())
	return err
}

func (r *PruneReport) addStep(v retain.Taken) {
	const together = 100 * time.Millisecond
	at, last := time.Unix(0, v.Time), len(r.Steps)-1
	if last >= 0 && r.Steps[last].Rank == v.Rank && at.Sub(r.Steps[last].Time) < together && r.Steps[last].Freed < Large {
		r.Steps[last].Freed += v.Freed
	} else {
		r.Steps = append(r.Steps, PruneStep{v.Rank, at, v.Freed})
	}
}

var errRecovering = errors.New("a recovery is under way: try again when it has finished")

// Prune really deletes the versions that policy names.
func (a *Archive) Prune(policy Policy) (PruneReport, error) {
	a.careMu.Lock()
	defer a.careMu.Unlock()
	report, err := a.prune(policy)
	if err != nil || !policy.Retention || policy.DryRun || a.unused() || a.readOnly {
		return report, err
	}
	if sum, err := a.summary(); err == nil && sum.Versions == report.versionsLeft {
		a.noteUsage(sum, report.Left)
	}
	pass := retained{Time: time.Now(), Cap: policy.MaxSize, Left: report.Left, Short: a.leastWorthFreeing(policy.Waiting) > 0}
	if err := a.note(record{Retained: &pass}); !noRoom(err) { // without it, the next prune only comes sooner
		return report, err
	}
	return report, nil
}

func (a *Archive) prune(policy Policy) (PruneReport, error) {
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
	if err := a.collect(policy.purges()); err != nil {
		return choice.report, err
	}
	changed := len(choice.taken) > 0 || choice.report.Records > 0 || len(choice.rewrite.scrub) > 0
	shrinksLittle := choice.report.Records*4 < choice.entries
	if !changed || policy.Lazy && shrinksLittle {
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
