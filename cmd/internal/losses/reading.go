package losses

import (
	"path"
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/run/toolstate"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// reading is one look at a stretch of the log, at the project and at git.
type reading struct {
	source source
	query  Query
	tree   *class.Tree
	*story

	moves        folderMoves
	lacked       []string // would say what a folder or a journal is, if an entry had deleted them
	uncounted    []uncounted
	repositories *repositories
	heads        heads
	twins        *twins
	unpacker     unpacker
	err          error // the first failure to read the archive while gathering facts
}

// read finds the losses among what q selects. It knows of the files that were made up to lookBack before that.
func read(client *project.Client, q Query, lookBack time.Duration) (*Account, error) {
	from, err := sourceOf(client)
	if err != nil {
		return nil, err
	}
	return readFrom(from, q, lookBack)
}

func readFrom(from source, q Query, lookBack time.Duration) (*Account, error) {
	account, err := skimFrom(from, q, lookBack)
	if err != nil {
		return nil, err
	}
	r := account.reading
	r.findLosses(account.Versions)
	findMissing(account.Versions, r.sizeToday)
	return account, r.err
}

// skim judges what q selects by the log alone.
func skim(client *project.Client, q Query, lookBack time.Duration) (*Account, error) {
	from, err := sourceOf(client)
	if err != nil {
		return nil, err
	}
	return skimFrom(from, q, lookBack)
}

func skimFrom(from source, q Query, lookBack time.Duration) (*Account, error) {
	r, err := newReading(from, q, lookBack)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	r.countRows(func() bool { return time.Since(start) > countPatience })
	return &Account{r.selected(), r}, nil
}

// newReading reads the part of the log that q needs.
func newReading(from source, q Query, lookBack time.Duration) (*reading, error) {
	entries, err := entriesFor(from, q, lookBack)
	if err != nil {
		return nil, err
	}
	events, err := eventsOf(from, entries)
	if err != nil {
		return nil, err
	}
	r := &reading{source: from, query: q, tree: from.classes(), repositories: newRepositories(from)}
	deleted := map[string]bool{}
	for i := range entries {
		if e := &entries[i]; e.Deletes() {
			deleted[e.Home()] = true
		} else if e.Op == journal.Rename && e.IsDir() {
			r.moves = append(r.moves, e)
		}
	}
	hasOrHad := func(path string) bool {
		found := deleted[path] || r.source.has(path)
		if !found {
			r.lacked = append(r.lacked, path)
		}
		return found
	}
	r.tree.Has = func(path string) bool {
		return hasOrHad(path) || slices.ContainsFunc(r.moves.laterNames(path), hasOrHad)
	}
	r.story = tell(entries, events, r.tree)
	if toolstate.Kept(from.dir()) { // a tool tidies its own databases
		return r, nil
	}
	return r, r.findDatabaseChanges()
}

// folderMoves are the entries that renamed folders, oldest first.
type folderMoves []*journal.Entry

// laterNames returns the paths to which they took path, in turn.
func (moves folderMoves) laterNames(path string) (names []string) {
	for _, move := range moves {
		if journal.Under(path, move.From) {
			path = move.Path + path[len(move.From):]
			names = append(names, path)
		}
	}
	return names
}

// returnsTo returns the path at which v comes back: in its folder, wherever later moves have taken that.
func (r *reading) returnsTo(v *Version) string {
	later := folderMoves(filter(r.moves, func(move *journal.Entry) bool { return move.ID > v.ID || move.Event == v.Event }))
	if names := later.laterNames(v.Home()); len(names) > 0 && !r.source.has(path.Dir(v.Home())) {
		return names[len(names)-1]
	}
	return v.Home()
}

// selected returns the versions that r's query selects, judged by the log and their rows alone.
func (r *reading) selected() []*Version {
	versions := filter(r.versions, func(v *Version) bool { return r.selects(v.Entry) })
	noteToolState(r.source.dir(), versions)
	for _, v := range versions {
		v.Verdict = judge(v.facts)
	}
	return versions
}

func entriesFor(from source, q Query, lookBack time.Duration) ([]journal.Entry, error) {
	since := q.Since
	if len(q.Events) > 0 {
		first := ^uint64(0)
		list, err := from.Events(journal.EventQuery{IDs: q.Events})
		for _, event := range list.Events {
			if event.Tally.Entries > 0 && event.Tally.First < first {
				first, since = event.Tally.First, event.Time
			}
		}
		if err != nil || first == ^uint64(0) {
			return nil, err
		}
	}
	if !since.IsZero() {
		since = since.Add(-lookBack)
	}
	return from.Entries(journal.Query{Since: since, End: q.end})
}

// eventsOf returns the events of entries, by number.
func eventsOf(from source, entries []journal.Entry) (map[uint64]*journal.Event, error) {
	events := map[uint64]*journal.Event{}
	var query journal.EventQuery
	for i := range entries {
		if _, seen := events[entries[i].Event]; !seen {
			events[entries[i].Event], query.IDs = nil, append(query.IDs, entries[i].Event)
		}
	}
	if len(entries) == 0 {
		return events, nil
	}
	list, err := from.Events(query)
	for i := range list.Events {
		events[list.Events[i].ID] = &list.Events[i]
	}
	for id, event := range events {
		if event == nil { // it has just been pruned
			events[id] = &journal.Event{ID: id}
		}
	}
	return events, err
}

func (r *reading) selects(e *journal.Entry) bool {
	q := &r.query
	return !e.Time.Before(q.Since) && (q.Scope.Covers(e.Path) || q.Scope.Covers(e.Home())) &&
		(len(q.Events) == 0 || slices.Contains(q.Events, e.Event)) && (q.Run == "" || r.events[e.Event].Run == q.Run)
}

// findGone finds the versions whose place nothing has taken.
func (r *reading) findGone(versions []*Version) {
	for _, v := range versions {
		if v.Worth > Generated || v.facts.git == class.Head {
			v.facts.gone = v.next == nil && !r.source.has(v.place)
			v.Verdict = judge(v.facts)
		}
	}
}

// findLosses gathers facts for as long as a version looks lost.
func (r *reading) findLosses(versions []*Version) {
	r.findGone(filter(versions, func(v *Version) bool { return !v.Back })) // a large recovery would take long to look up
	files := filter(versions, func(v *Version) bool { return v.isWork() && v.Restorable() && !v.Back })
	gather(files, Draft, r.findLastCopies)
	gather(files, Lost, r.compare)
	gather(files, Draft, r.findThrownBack)
	gather(files, Lost, r.findOutputs)
	gits := filter(versions, func(v *Version) bool { return v.facts.git != class.None && !v.Back })
	gather(gits, Lost, r.findReplacedRepositories)
	gather(filter(gits, func(v *Version) bool { return v.refs == nil }), Noise, r.findDroppedCommits)
	gather(versions, Lost, r.findBack)
	files = filter(files, func(v *Version) bool { return !v.Back })
	gather(files, Lost, r.findInGit)
	gather(files, Lost, r.findTwins)
	gather(files, Lost, r.findTakenBack)
	gather(files, Lost, r.findReworked)
	gather(files, Lost, r.findMoved)
	gather(files, Lost, r.findMovedAndEdited)
	gather(files, Lost, r.findCompressed)
	gather(filter(versions, func(v *Version) bool { return v.isWork() && !v.Back }), Lost, r.findTrifles)
}

// refine gathers the facts that tell the lower worths apart.
func (r *reading) refine(versions []*Version) {
	r.findGone(filter(versions, func(v *Version) bool { return v.Back }))
	files := filter(versions, func(v *Version) bool { return v.isWork() && v.Restorable() })
	back := filter(files, func(v *Version) bool { return v.Back })
	gather(back, Lost, r.compare)
	gather(back, Draft, r.findThrownBack)
	gather(files, Spare, r.findInGit)
	gather(files, Edited, r.findTwins)
	gather(versions, Spare, r.findBack)
	gather(versions, Spare, r.findOnRefs)
}

// gather has find add to the facts of those versions that are still worth at least so much.
func gather(versions []*Version, least Worth, find func([]*Version)) {
	versions = filter(versions, func(v *Version) bool { return v.Worth >= least })
	find(versions)
	for _, v := range versions {
		v.Verdict = judge(v.facts)
	}
}

// isWork reports whether v's worth depends on its content.
func (v *Version) isWork() bool {
	f := &v.facts
	if inSeveralFiles := v.database != nil && len(v.database.Parts()) > 1; inSeveralFiles {
		return false
	}
	return !f.folder && !f.orphan && !f.byRecovery && !f.repositoryDeleted && (f.git == class.None || f.git == class.Other)
}
