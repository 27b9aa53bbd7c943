package journal

import (
	"hash/maphash"
	"strings"
	"time"
)

// version is what eviction needs to know of an entry. A million of them have to fit in memory.
type version struct {
	id     uint64
	time   int64
	cost   int64
	worth  worth
	pinned bool
	claim  claim
}

// survey is a prune's view of the archive.
type survey struct {
	versions []version // in scope, oldest first
	events   map[uint64]eventFacts
	writers  map[uint64]bool    // events that put content under a path that is being purged
	named    map[int64][]uint64 // by size: a few versions of files that a purge names one by one
	renamed  []string           // names outside the scope under which its files are taken
	related  []string           // and under which their other versions stay
	seed     maphash.Seed
}

type eventFacts struct {
	time    time.Time
	end     time.Time
	program uint64 // a hash of its name
	pinned  bool
}

func (s *survey) hash(text string) uint64 { return maphash.String(s.seed, text) }

func (a *Archive) survey(tx indexTx, policy Policy) (*survey, error) {
	s := &survey{events: map[uint64]eventFacts{}, writers: map[uint64]bool{}, named: map[int64][]uint64{}, seed: maphash.MakeSeed()}
	err := tx.bucket(eventsBucket).ForEach(func(_, line []byte) error {
		event, err := unframeJSON[Event](line)
		program, _, _ := strings.Cut(event.Command, " ")
		s.events[event.ID] = eventFacts{event.Time, event.End, s.hash(program), event.Pinned}
		return err
	})
	if err != nil {
		return nil, err
	}
	appraiser := newAppraiser(a, s)
	if policy.MaxSize != NoLimit {
		if err := tx.eachEntry(0, appraiser.study); err != nil {
			return nil, err
		}
	}
	trail := trail{scope: policy.Scope, moved: map[string]time.Time{}, kept: map[uint64]bool{}, survey: s}
	return s, tx.eachEntry(0, func(e *Entry) bool {
		if !trail.follow(e) {
			return true
		}
		event := s.events[e.Event]
		if policy.purges() && !e.Deletes() && !event.pinned {
			s.writers[e.Event] = true
		}
		if !e.Restorable() {
			return true
		}
		v := version{id: e.ID, time: e.Time.UnixNano(), pinned: event.pinned}
		if e.Has(Kept) {
			v.cost = e.cost()
		}
		const few = 16
		if e.Has(Kept) && e.Size > 0 && policy.purges() && policy.Scope.Named(e.Path) == e.Path && len(s.named[e.Size]) < few {
			s.named[e.Size] = append(s.named[e.Size], e.ID)
		}
		if e.Has(Kept) && policy.MaxSize != NoLimit {
			v.worth = appraiser.worthOf(e)
			appraiser.noteClaim(e, &v)
		}
		s.versions = append(s.versions, v)
		return true
	})
}
