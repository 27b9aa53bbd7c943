package journal

import (
	"hash/maphash"
	"time"

	"github.com/keepfs/keepfs/journal/internal/retain"
)

// survey is a prune's view of the archive.
type survey struct {
	versions []retain.Version // in scope, oldest first
	usage    *usage
	events   map[uint64]eventFacts
	writers  map[uint64]bool    // events that put content under a path that is being purged
	named    map[int64][]uint64 // by size: a few versions of files that a purge names one by one
	renamed  []string           // names outside the scope under which its files are taken
	related  []string           // and under which their other versions stay
	seed     maphash.Seed
}

type eventFacts struct {
	time   time.Time
	pinned bool
}

// hash stands in for a path, since a million of those would not fit in memory.
func (s *survey) hash(path string) uint64 { return maphash.String(s.seed, path) }

func (a *Archive) survey(tx indexTx, policy Policy) (*survey, error) {
	s := &survey{events: map[uint64]eventFacts{}, writers: map[uint64]bool{}, named: map[int64][]uint64{}, seed: maphash.MakeSeed()}
	err := tx.bucket(eventsBucket).ForEach(func(_, line []byte) error {
		event, err := unframeEvent(line)
		s.events[event.ID] = eventFacts{event.Time, event.Pinned}
		return err
	})
	if err == nil {
		s.usage, err = a.measure(tx)
	}
	if err != nil {
		return nil, err
	}
	renames := renameFollower{scope: policy.Scope, moved: map[string]time.Time{}, kept: map[uint64]bool{}, survey: s, archive: a}
	return s, tx.eachEntry(0, func(e *Entry) bool {
		if !renames.follow(e) {
			s.usage.spare(e)
			return true
		}
		if policy.purges() {
			s.notePurged(e, policy.Scope)
		}
		if !e.Restorable() {
			return true
		}
		ranked, _ := policy.Ranking.of(e.ID)
		v := retain.Version{ID: e.ID, Time: e.Time.UnixNano(), Rank: ranked.Rank, Pinned: ranked.Pinned || s.events[e.Event].pinned}
		if e.Has(Kept) {
			v.Size = e.Size
			v.Cost, v.Shares = s.usage.of(e)
		}
		s.versions = append(s.versions, v)
		return true
	})
}

// notePurged notes where else the content of e, which a purge covers, may be.
func (s *survey) notePurged(e *Entry, scope Scope) {
	const few = 16
	if !e.Deletes() && !s.events[e.Event].pinned {
		s.writers[e.Event] = true
	}
	if e.Has(Kept) && e.Size > 0 && scope.Named(e.Path) == e.Path && len(s.named[e.Size]) < few {
		s.named[e.Size] = append(s.named[e.Size], e.ID)
	}
}
