package journal

import (
	"errors"
	"slices"
	"time"

	"github.com/keepfs/keepfs/journal/internal/retain"
)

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
	s := &selection{entries: sum.Entries, report: PruneReport{versionsLeft: sum.Versions}}
	s.report.Left, s.report.Renamed, s.report.Twins = survey.usage.bytes, survey.renamed, survey.related
	taken, pinned := retain.Choose(survey.versions, survey.usage.parts, a.rulesOf(policy, survey.usage.bytes))
	s.report.Pinned = pinned
	for _, v := range taken {
		s.taken = append(s.taken, v.ID)
		if err := s.report.count(tx, v); err != nil {
			return nil, err
		}
		if policy.DryRun {
			s.report.addStep(v)
		}
	}
	slices.Sort(s.taken)
	if policy.purges() {
		if err := a.findTwins(tx, s, survey); err != nil {
			return nil, err
		}
	}
	return s, s.planRewrite(tx, policy, survey)
}

// rulesOf turns policy's limits into bytes to free, given how many are stored.
func (a *Archive) rulesOf(policy Policy, stored int64) retain.Policy {
	rules := retain.Policy{All: policy.purges(), Before: policy.Before, Explicit: !policy.Retention, OverCap: policy.Free}
	if policy.MaxSize > 0 && stored-policy.MaxSize > rules.OverCap {
		rules.OverCap = stored - policy.MaxSize
		if policy.Retention {
			rules.Slack = policy.MaxSize / 10
		}
	}
	if policy.Retention {
		rules.ForDisk, rules.ForCopies = a.lowDisk(), a.roomToMake(policy.Waiting)
	}
	return rules
}

// findTwins looks for other copies of the files that a purge names one by one. It takes those
// that were transient, and reports the others, which may be somebody's only copy.
func (a *Archive) findTwins(tx indexTx, s *selection, survey *survey) error {
	var transient []Entry
	err := tx.eachEntry(0, func(e *Entry) bool {
		isTwin := func(id uint64) bool {
			return a.Same(Source{Entry: id, Size: e.Size}, Source{Entry: e.ID, Size: e.Size})
		}
		if _, taken := slices.BinarySearch(s.taken, e.ID); taken || !e.Has(Kept) || !slices.ContainsFunc(survey.named[e.Size], isTwin) {
			return true
		}
		if e.Has(Fresh) && !survey.events[e.Event].pinned {
			transient = append(transient, *e)
		} else {
			s.report.Twins = appendName(s.report.Twins, e.Path)
		}
		return true
	})
	for _, e := range transient {
		s.taken = append(s.taken, e.ID)
		own, _ := survey.usage.of(&e)
		err = errors.Join(err, s.report.count(tx, retain.Taken{Version: &retain.Version{ID: e.ID, Cost: own}, Why: retain.Asked, Freed: own}))
	}
	slices.Sort(s.taken)
	return err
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
	err := tx.eachEntry(0, func(e *Entry) bool {
		// An append that took a database's rows can be taken back only through all that follow it.
		ranked, found := policy.Ranking.of(e.ID)
		if lostByAppend := found && ranked.Rank >= RankLoss && e.Has(Append); stays(e) || lostByAppend {
			leading = leading && survey.events[e.Event].pinned
		} else if e.Restorable() || e.Has(Pruned) {
			// History before a hole is of little use, but the hole's own event should still name it.
			if leading && !e.Routine() {
				cutoff = latest(cutoff, survey.events[e.Event].time)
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
		_, ranked := policy.Ranking.of(e.ID)
		explains := ranked && !e.Destroys() && (policy.Retention || !e.Time.Before(policy.Before))
		switch {
		case stays(e), survey.events[e.Event].pinned, explains:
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
