package losses

import (
	"slices"

	"github.com/keepfs/keepfs/journal"
)

// stands reports whether recovery is the number of one that has not been undone in turn.
func (s *story) stands(recovery uint64) bool {
	event := s.events[recovery]
	return recovery != 0 && (event == nil || event.UndoneBy <= recovery || !s.stands(event.UndoneBy))
}

// noteRecovery finds out whether the log says that a recovery has brought v back.
func (s *story) noteRecovery(v *Version) {
	var recoveries []uint64
	if v.Restorable() || v.Has(journal.Throttled) { // an undo goes on without what was not kept
		recoveries = append(recoveries, v.By.UndoneBy)
	}
	if v.Deletes() && !v.By.Partly {
		recoveries = append(recoveries, v.By.UndeletedBy)
	}
	if len(s.restored) > 0 {
		recoveries = slices.Concat(recoveries, s.restored[stampOf(v.Home(), &v.Meta)])
	}
	for _, recovery := range recoveries {
		if recovery > v.Event && s.stands(recovery) {
			v.backBy = max(v.backBy, recovery)
		}
	}
	v.Back = v.backBy != 0 || v.Has(journal.Moved)
}

// findBack finds the versions that something other than keepfs has put back, such as git stash pop.
func (r *reading) findBack(versions []*Version) {
	const farEnough = 20
	for _, v := range versions {
		switch {
		case v.Back || !v.Restorable() || v.Worth == Draft:
		case v.facts.dropsCommits: // the same bytes may be overruled by another of git's files
		case v.database != nil: // its rows say
		case v.IsDir():
			v.Back = !v.facts.gone && r.source.file(v.place) == nil
		default:
			changedSince := v.next != nil || v.appendedTo
			v.Back = r.same(v, r.current(v)) || v.facts.thrownBack && changedSince && r.hasAllLines(v.file(), r.current(v))
			for later, n := v.next, 0; later != nil && n < farEnough && v.Worth == Lost && !v.Back; later, n = later.next, n+1 {
				v.Back = !later.By.Recovery && later.Worth != Draft && r.same(v, later.file())
			}
		}
	}
}
