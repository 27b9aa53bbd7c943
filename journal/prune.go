//go:build linux

package journal

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// Policy says what a prune takes. Pinned events are always spared.
type Policy struct {
	// Before takes every entry older than it, unless it is zero.
	Before time.Time
	// MaxSize takes versions, the least valuable first, until the rest fits. NoLimit takes none.
	MaxSize int64
	// Scope confines the prune to some paths. With no other limit, all their versions go.
	Scope Scope
	// Retention makes MaxSize spare missing files' last versions and the last day's superseded
	// ones, and lowers it when the disk runs low.
	Retention bool
	DryRun    bool
}

// PruneReport says what a prune took.
type PruneReport struct {
	Versions int
	Freed    int64
	Records  int      // entries taken out of the history
	Left     int64    // bytes still kept
	Pinned   int      // versions that only a pin spared
	Twins    []string // paths outside the scope with a version of the same bytes as one taken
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

func (a *Archive) removeVersions(ids []uint64) error {
	gone := record{Gone: &removal{Pruned.String(), ids}}
	noteErr := errors.Join(a.step("prune: note"), a.noteDurably(gone))
	if noteErr != nil && !noRoom(noteErr) {
		return noteErr
	}
	for _, id := range ids {
		if err := a.step("prune: remove"); err != nil {
			return err
		}
		at := a.keptAt(id)
		// Held open, the file is freed after the lock, which keeps Freeze from bringing it back.
		fd, _ := OpenBeneath(at.Dir, at.Name, unix.O_PATH)
		a.mu.Lock()
		err := at.removeTree()
		a.mu.Unlock()
		unix.Close(fd)
		if err != nil {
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

// selection is what a policy takes from an archive.
type selection struct {
	taken   []uint64 // in order
	rewrite rewrite
	entries int
	report  PruneReport
}

func (a *Archive) selectVersions(tx indexTx, policy Policy) (*selection, error) {
	sum, err := tx.summary()
	if err != nil {
		return nil, err
	}
	survey, err := a.survey(tx, policy)
	if err != nil {
		return nil, err
	}
	s := &selection{entries: sum.Entries}
	s.report.Left = sum.Stored
	limit := policy.MaxSize
	if low := a.lowDisk(); policy.Retention && low > 0 {
		limit = max(min(limit, sum.Stored-low), 0)
	}
	everything := !policy.Scope.Whole() && policy.Before.IsZero() && limit == NoLimit
	versions := survey.versions
	slices.SortStableFunc(versions, func(x, y version) int { return cmp.Compare(x.worth, y.worth) })
	for _, bySize := range []bool{false, true} {
		for i := range versions {
			v := &versions[i]
			wanted := everything || v.time < policy.Before.UnixNano() && !policy.Before.IsZero()
			if bySize {
				wanted = !wanted && limit != NoLimit && s.report.Left > limit && v.cost > 0 && (!policy.Retention || v.worth < recent)
			}
			if wanted && v.pinned {
				s.report.Pinned++
			} else if wanted {
				s.taken = append(s.taken, v.id)
				s.report.Freed += v.cost
				s.report.Left -= v.cost
				if v.cost > 0 {
					s.report.Versions++
				}
			}
		}
	}
	slices.Sort(s.taken)
	return s, s.planRewrite(tx, policy, survey)
}

// planRewrite chooses the entries that leave the history: transient files that are no longer kept,
// and all that is older than the policy allows or than any version that stays.
func (s *selection) planRewrite(tx indexTx, policy Policy, survey *survey) error {
	s.rewrite = rewrite{scrub: survey.writers}
	cutoff, leading := time.Time{}, policy.Scope.Whole()
	if leading {
		cutoff = policy.Before
	}
	stays := func(e *Entry) bool {
		_, taken := slices.BinarySearch(s.taken, e.ID)
		return e.Restorable() && !taken
	}
	takenSums := map[string]bool{}
	err := tx.eachEntry(0, func(e *Entry) bool {
		if stays(e) {
			leading = leading && survey.events[e.Event].pinned
		} else if e.Restorable() || e.Has(Pruned) {
			// History before a hole is of little use, but the hole's own event should still name it.
			if leading && !e.Routine() {
				cutoff = latest(cutoff, survey.events[e.Event].time)
			}
			if e.Sum != "" && e.Size > 0 && len(survey.writers) > 0 {
				takenSums[e.Sum] = true
			}
		}
		return true
	})
	if err != nil {
		return err
	}
	type birth struct{ event, id uint64 }
	born := map[uint64]birth{} // by path's hash: creations that nothing has followed yet
	return tx.eachEntry(0, func(e *Entry) bool {
		hash := survey.hash(e.Path)
		created, unfollowed := born[hash]
		delete(born, hash)
		delete(born, survey.hash(e.From))
		switch {
		case stays(e):
			if takenSums[e.Sum] && len(s.report.Twins) < 100 && !slices.Contains(s.report.Twins, e.Path) {
				s.report.Twins = append(s.report.Twins, e.Path)
			}
		case survey.events[e.Event].pinned:
		case e.Time.Before(cutoff):
			s.rewrite.drop = append(s.rewrite.drop, e.ID)
			s.rewrite.horizon = e.Time
		case e.Has(Fresh) && e.Op == Unlink:
			s.rewrite.drop = append(s.rewrite.drop, e.ID)
			if unfollowed && created.event == e.Event {
				s.rewrite.drop = append(s.rewrite.drop, created.id)
			}
		case e.Op == Create && !e.IsDir():
			born[hash] = birth{e.Event, e.ID}
		}
		s.report.Records = len(s.rewrite.drop)
		return true
	})
}
