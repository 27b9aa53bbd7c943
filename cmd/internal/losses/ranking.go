package losses

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// Ranker gives retention the worth of every version of a project. It can work in stages, between
// which the archive may be closed, so that no hook has to wait for all of it.
type Ranker struct {
	reading *reading
	batches [][]*Version // that have yet to be judged, or nil until all rows are counted
}

// NewRanker reads the project's log.
func NewRanker(client *project.Client) (*Ranker, error) {
	from, err := sourceOf(client)
	if err != nil {
		return nil, err
	}
	r, err := newReading(from, Query{}, 0)
	return &Ranker{reading: r}, err
}

// inBatches divides versions into batches that take a fraction of a second each. Git's own files
// stay together, since one loss of a branch shows in several of them.
func inBatches(versions []*Version) [][]*Version {
	const perFile, perBatch = 64 << 10, 128 << 20
	batches, weight := [][]*Version{nil, nil}, int64(0)
	for _, v := range versions {
		i := len(batches) - 1
		if v.facts.git != class.None {
			i = 0
		} else if v.Worth > Generated {
			weight += perFile + v.Size
		}
		batches[i] = append(batches[i], v)
		if weight > perBatch {
			batches, weight = append(batches, nil), 0
		}
	}
	return batches
}

// Rank goes on judging with client, and reports false if it has stopped because pause said so.
func (k *Ranker) Rank(client *project.Client, pause func() bool) (_ journal.Ranking, done bool, err error) {
	r := k.reading
	r.heads = heads{}
	if r.source, err = sourceOf(client); err != nil {
		return nil, false, err
	}
	if k.batches == nil { // however long that takes: the oldest loss would otherwise be the first edit to go
		if r.countRows(pause); len(r.uncounted) > 0 {
			return nil, false, nil
		}
		k.batches = inBatches(r.selected())
	}
	for len(k.batches) > 0 {
		versions := k.batches[0]
		k.batches, r.repositories.timeLeft, r.unpacker.spent = k.batches[1:], gitPatience, 0
		r.findLosses(versions)
		r.refine(versions)
		r.findOutputs(filter(versions, func(v *Version) bool { return v.isWork() && v.Restorable() && v.Worth >= Draft && !v.Open() }))
		if len(k.batches) > 0 && pause() {
			return nil, false, nil
		}
	}
	findMissing(r.versions, r.sizeToday)
	return rankAll(r.story, r.tree), true, r.err
}

// sizeToday returns the size of the file at the place of v, which no version follows, or -1.
func (r *reading) sizeToday(v *Version) int64 {
	if !v.facts.gone {
		if file := r.source.file(v.place); file != nil {
			return file.Size
		}
	}
	return -1
}

// findMissing finds the open losses that are the last versions of what is still missing. A file also
// counts as missing if the one in its place has less than a tenth of its size, as a new database has.
func findMissing(versions []*Version, sizeToday func(*Version) int64) {
	inPlace := map[*Version]int64{} // the size of what stands for the file from each version on
	for _, v := range slices.Backward(versions) {
		if !v.Open() && v.previous == nil {
			continue
		}
		size, known := inPlace[v.next]
		if !known {
			last := v
			for last.next != nil {
				last = last.next
			}
			size = sizeToday(last)
		}
		v.missing = v.Open() && (size*10 < v.Size || v.facts.dropsCommits || v.facts.repositoryDeleted)
		if v.missing {
			size = v.Size
		}
		inPlace[v] = size
	}
}

// rank is v's own, whatever other versions need it for.
func (v *Version) rank() journal.Rank {
	switch {
	case v.missing:
		return journal.RankMissing
	case v.Open(), v.facts.byRecovery && v.Worth > Generated:
		return journal.RankLoss
	case v.Worth == Generated, v.facts.output:
		return journal.RankGenerated
	case v.Worth == Noise && !holdsRows(v):
		return journal.RankNoise
	case v.Worth == Spare:
		return journal.RankSpare
	}
	return journal.RankEdit
}

// holdsRows reports whether v is a journal that an earlier state of its database may need.
func holdsRows(v *Version) bool {
	_, isJournal := class.DatabaseOf(v.Home())
	return isJournal && v.Size > 0 && !v.Has(journal.Fresh) && !strings.HasSuffix(v.Home(), "-shm")
}

// ranks are by entry.
type ranks map[uint64]journal.Ranked

// need makes entry stay for as long as a version of this rank and pin does.
func (all ranks) need(entry uint64, rank journal.Rank, pinned bool) {
	was := all[entry]
	all[entry] = journal.Ranked{Entry: entry, Rank: max(was.Rank, rank), Pinned: was.Pinned || pinned}
}

// rankAll ranks each version as high as the highest that needs it to come back.
func rankAll(s *story, tree *class.Tree) journal.Ranking {
	all := make(ranks, len(s.versions))
	for _, v := range s.versions {
		all.need(v.ID, v.rank(), false)
		for _, entry := range v.needs {
			all.need(entry, v.rank(), v.By.Pinned)
		}
	}
	all.keepDatabasesWhole(s.versions)
	all.keepCommits(s, tree)
	all.keepStories(s)
	ranking := make(journal.Ranking, 0, len(all))
	for _, ranked := range all {
		ranking = append(ranking, ranked)
	}
	slices.SortFunc(ranking, func(a, b journal.Ranked) int { return cmp.Compare(a.Entry, b.Entry) })
	return ranking
}

// keepDatabasesWhole gives each version of a database or its journal the other as it was then,
// which is the next version of it to have been destroyed.
func (all ranks) keepDatabasesWhole(versions []*Version) {
	byPath := map[string][]*Version{}
	journals := map[string]string{} // and their databases
	for _, v := range filter(versions, holdsRows) {
		journals[v.Home()], _ = class.DatabaseOf(v.Home())
		byPath[v.Home()], byPath[journals[v.Home()]] = nil, nil
	}
	for _, v := range versions {
		if earlier, wanted := byPath[v.Home()]; wanted && (journals[v.Home()] == "" || holdsRows(v)) {
			byPath[v.Home()] = append(earlier, v)
		}
	}
	pair := func(these, others []*Version) {
		for _, v := range these {
			for len(others) > 0 && others[0].ID < v.ID && others[0].Event != v.Event {
				others = others[1:]
			}
			switch {
			case len(others) == 0 || !v.Restorable():
			case others[0].Event == v.Event:
				all.need(others[0].ID, v.rank(), v.By.Pinned)
			default: // at its age, the appends go that say how long the journal was
				all.need(others[0].ID, min(v.rank(), journal.RankLoss), v.By.Pinned)
			}
		}
	}
	for name, database := range journals {
		pair(byPath[name], byPath[database])
		pair(byPath[database], byPath[name])
	}
}

// keepCommits gives each lost, displaced or pinned ref its repository as it was then: the objects that
// git has collected since, and the files of refs, from which the loss is worked out.
func (all ranks) keepCommits(s *story, tree *class.Tree) {
	isRef := func(v *Version) bool {
		return v.facts.git == class.Ref || v.facts.git == class.Reflog || v.facts.dropsCommits
	}
	refs := map[string][]*Version{} // by object store
	for _, v := range s.versions {
		pinned := v.By.Pinned && !v.Has(journal.Fresh|journal.Housekeeping)
		if isRef(v) && v.Restorable() && (v.rank() >= journal.RankLoss || pinned) {
			store := tree.Git(v.Home()).Objects()
			// One for each event is enough, and a deleted repository may have thousands.
			if last := len(refs[store]) - 1; last < 0 || refs[store][last].Event != v.Event || refs[store][last].rank() < v.rank() {
				refs[store] = append(refs[store], v)
			}
		}
	}
	if len(refs) == 0 {
		return
	}
	made := map[string]*journal.Entry{} // the entry that gave each file its content
	rewritten := map[string]bool{}      // objects that git wrote again, as it does a pack that comes out the same
	for i := range s.entries {
		e := &s.entries[i]
		place, since := tree.Git(e.Home()), made[e.Path]
		if !slices.Contains([]class.Part{class.Object, class.Ref, class.Reflog, class.Head}, place.Part) {
			continue
		}
		if place.Part == class.Object && e.Destroys() {
			rewritten[e.Path] = !e.Deletes()
		}
		if gives := e.Op == journal.Create || e.Op == journal.Rename || e.Destroys(); gives && !rewritten[e.Path] {
			made[e.Path] = e
		}
		overrules := place.Part == class.Ref && !e.Destroys() // as a new loose ref does a packed one
		if !overrules && (!e.Destroys() || e.Has(journal.Fresh)) {
			continue
		}
		for _, ref := range refs[place.Objects()] {
			// The entries of one checkpoint are in no order of time.
			madeBefore := since == nil || since.ID < ref.ID || since.Event == ref.Event
			if madeBefore && (e.ID > ref.ID || e.Event == ref.Event) {
				all.need(e.ID, ref.rank(), ref.By.Pinned)
			}
		}
	}
}

// keepStories gives each open loss what shows it to be one, or the next prune would judge it
// otherwise: the entries that say how its file came to be there, and the version that it was thrown
// back or cut down to. A missing file also keeps the folders that went with it, and their later moves.
func (all ranks) keepStories(s *story) {
	paths, folders := map[string]bool{}, map[change]journal.Rank{}
	homes := map[string]journal.Rank{} // the folders above losses, under each name that they have had
	noteHome := func(folder string, rank journal.Rank) {
		for ; folder != "." && homes[folder] < rank; folder = path.Dir(folder) {
			homes[folder] = rank
		}
	}
	for _, v := range filter(s.versions, (*Version).Open) {
		noteHome(path.Dir(v.Home()), v.rank())
		if (v.facts.thrownBack || v.facts.cut != "") && v.next != nil {
			all.need(v.next.ID, v.rank(), false)
		}
		paths[v.Path] = true
		for folder := path.Dir(v.Path); folder != "." && folders[change{v.Event, folder}] < v.rank(); folder = path.Dir(folder) {
			paths[folder], folders[change{v.Event, folder}] = true, v.rank()
		}
	}
	for i := range s.entries {
		switch e := &s.entries[i]; {
		case e.Op == journal.Rmdir:
			all.need(e.ID, folders[change{e.Event, e.Path}], false)
		case e.Op == journal.Rename && e.IsDir() && homes[e.From] > 0:
			all.need(e.ID, homes[e.From], false)
			for folder, rank := range maps.Clone(homes) {
				if journal.Under(folder, e.From) {
					noteHome(e.Path+folder[len(e.From):], rank)
				}
			}
		case paths[e.Path] && (e.Op == journal.Create || e.Op == journal.Rename):
			all.need(e.ID, journal.RankLoss, false)
		}
	}
}
