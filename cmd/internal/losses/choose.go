package losses

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
	"github.com/keepfs/keepfs/restore"
)

// Choice is the event that a command without an event number is taken to mean.
type Choice struct {
	Client *project.Client
	Event  journal.Event
	Goal   *restore.Goal

	lastResort bool // it is meant only if there is no other
	tried      bool // an undelete of it stands
}

// A Chooser finds the newest event, of those that q selects, that left something to recover. It
// fails with restore.ErrNothing if there is none.
type Chooser func(client *project.Client, q Query) (*Choice, error)

// ForUndelete is the Chooser of an event whose deletions are not all back.
func ForUndelete(client *project.Client, q Query) (*Choice, error) {
	// The account and the plan may both be large, so the one is dropped before the other is made.
	// Seldom does the plan then show that there is nothing to do.
	for passed := map[uint64]bool{}; ; {
		untried := func(v *Version) bool { return deletion(v) && !passed[v.Event] }
		choice, err := newestDeletion(client, q, untried)
		if choice == nil && err == nil {
			choice, err = choose(client, q, untried, (*reading).undeleting)
		}
		if err != nil {
			return nil, err
		}
		passed[choice.Event.ID] = true
		choice.Goal, err = client.UndeleteEvent(&choice.Event, journal.Scope{})
		if errors.Is(err, restore.ErrNothing) {
			continue
		} else if err != nil {
			return nil, err
		}
		plan, err := choice.Goal.Plan()
		if err != nil || len(plan.Steps) > 0 || len(plan.Problems) > 0 && !choice.tried {
			return choice, err
		}
	}
}

// ForUndo is the Chooser of an event that destroyed, moved or changed the mode of anything.
func ForUndo(client *project.Client, q Query) (*Choice, error) {
	return choose(client, q, nil, (*reading).undoing)
}

// candidate is an event, with those of its versions that a recovery may be after.
type candidate struct {
	event    *journal.Event
	versions []*Version
	last     uint64 // entry
}

// considerer returns the choice of a candidate, or nil if that has left nothing to recover.
type considerer func(*reading, *project.Client, candidate) (*Choice, error)

// choose offers events to consider, newest first. only, if set, says which versions count at all.
func choose(client *project.Client, q Query, only func(*Version) bool, consider considerer) (choice *Choice, err error) {
	starts := []time.Time{q.Since}
	if q.Since.IsZero() { // most accidents are recent, and the whole log may be long
		starts = []time.Time{time.Now().Add(-Recent), {}}
	}
	for _, q.Since = range starts {
		choice, err = chooseAmong(client, q, draftAge, only, consider)
		if err != nil || choice != nil && !choice.lastResort {
			return choice, err
		}
	}
	if choice == nil {
		return nil, restore.ErrNothing
	}
	return choice, nil
}

// chooseAmong is choose for one stretch of the log. It returns nil if that has nothing to recover.
func chooseAmong(client *project.Client, q Query, lookBack time.Duration, only func(*Version) bool, consider considerer) (lastResort *Choice, err error) {
	account, err := skim(client, q, lookBack)
	if err != nil {
		return nil, err
	}
	// The first is often meant, and the rest are better put to git many at a time.
	r, left := account.reading, account.candidates(only)
	for size := 1; len(left) > 0; size *= 4 {
		batch := left[:min(size, len(left))]
		left = left[len(batch):]
		if err := r.examine(batch); err != nil {
			return nil, err
		}
		for _, c := range batch {
			c.versions = worthRecovering(c.versions)
			switch choice, err := consider(r, client, c); {
			case err != nil || choice != nil && !choice.lastResort:
				return choice, err
			case lastResort == nil:
				lastResort = choice
			}
		}
	}
	return lastResort, nil
}

// examine gathers all facts about candidates.
func (r *reading) examine(candidates []candidate) error {
	var versions []*Version
	for _, c := range candidates {
		versions = append(versions, c.versions...)
	}
	slices.SortFunc(versions, func(a, b *Version) int { return cmp.Compare(a.ID, b.ID) })
	// A file that is gone is wanted back whether or not git has it, unless its removal was committed.
	for _, v := range versions {
		if v.Worth == Lost && v.Deletes() && v.next == nil {
			repo := r.repositories.of(v.Home())
			v.askedGit = v.askedGit || repo != nil && !r.mayBeCommitted(repo, v.Event) && !r.source.has(v.place)
		}
	}
	r.findLosses(versions)
	r.refine(versions)
	r.findCommitted(versions)
	return r.err
}

// candidates returns the events that may have left something to recover, the last to do so first.
func (a *Account) candidates(only func(*Version) bool) []candidate {
	r := a.reading
	byEvent := map[uint64]candidate{}
	for _, v := range a.Versions {
		if v.Worth > Generated && !v.Back && (only == nil || only(v)) {
			byEvent[v.Event] = candidate{v.By, append(byEvent[v.Event].versions, v), v.ID}
		}
	}
	for id, d := range r.deeds {
		if n := len(d.moves); n > 0 && only == nil && r.selects(d.moves[n-1]) {
			byEvent[id] = candidate{r.events[id], byEvent[id].versions, max(byEvent[id].last, d.moves[n-1].ID)}
		}
	}
	maps.DeleteFunc(byEvent, func(_ uint64, c candidate) bool { return c.event.Recovery || r.stands(c.event.UndoneBy) })
	return slices.SortedFunc(maps.Values(byEvent), func(a, b candidate) int { return cmp.Compare(b.last, a.last) })
}

// worthRecovering leaves out of one event's versions noise, generated files, drafts, changes that
// have been committed, and what is back or dismissed. Folders go with their files, if there were any.
func worthRecovering(versions []*Version) []*Version {
	anyFile := slices.ContainsFunc(versions, func(v *Version) bool { return !v.IsDir() })
	return filter(versions, func(v *Version) bool {
		return v.Worth > Generated && v.Worth != Draft && !v.committed && !v.Back && !v.Dismissed() && (!v.IsDir() || !anyFile) &&
			(v.Restorable() || v.NotKept() && !v.Has(journal.Throttled))
	})
}

func (r *reading) isMissing(v *Version) bool { return !v.remade && r.source.file(v.Home()) == nil }

// undeleting leaves the goal to its caller.
func (r *reading) undeleting(client *project.Client, c candidate) (*Choice, error) {
	missing := slices.ContainsFunc(c.versions, r.isMissing)
	tried := r.stands(c.event.UndeletedBy)
	if !missing && (tried || !slices.ContainsFunc(c.versions, (*Version).Open)) {
		return nil, nil
	}
	// A command that made anew all that it deleted, such as git reset --hard, has overwritten.
	overwrote := !slices.ContainsFunc(c.versions, func(v *Version) bool { return !v.remade })
	onlyFolders := !slices.ContainsFunc(c.versions, func(v *Version) bool { return !v.IsDir() })
	return &Choice{Client: client, Event: *c.event, lastResort: overwrote || onlyFolders, tried: tried}, nil
}

func (r *reading) undoing(client *project.Client, c candidate) (*Choice, error) {
	// What undelete has already named as blocked is no reason to stop at an event again.
	tried := r.stands(c.event.UndeletedBy)
	left := slices.ContainsFunc(c.versions, func(v *Version) bool { return !tried || !v.Deletes() || v.remade })
	if !left && !r.leftMoves(c.event.ID) {
		return nil, nil
	}
	goal, err := client.Undo([]journal.Event{*c.event})
	if err != nil {
		return nil, err
	}
	plan, err := goal.Plan()
	if err != nil || len(plan.Steps)+len(plan.Problems)+len(plan.Conflicts) == 0 {
		return nil, err
	}
	goal, err = client.Undo([]journal.Event{*c.event}) // one that has been planned cannot be merged
	return &Choice{Client: client, Event: *c.event, Goal: goal}, err
}

// leftMoves reports whether a rename or a change of mode by an event is still in force, and not committed.
func (r *reading) leftMoves(event uint64) bool {
	return slices.ContainsFunc(r.deeds[event].moves, func(e *journal.Entry) bool {
		if e.Path != "." && !r.source.has(e.Path) {
			return false
		}
		committed := false
		if repo := r.repositories.of(e.Path); repo != nil && e.Op == journal.Rename && r.mayBeCommitted(repo, event) {
			r.repositories.ask(func(ctx context.Context) {
				from, to := "HEAD:"+repo.name(e.From), "HEAD:"+repo.name(e.Path) // atHead knows no folders
				head := repo.Objects(ctx, []string{from, to})
				committed = head[from].ID == "" && head[to].ID != ""
			})
		}
		return !committed
	})
}

// PassedOver returns the newest few events that a Chooser passes over though they changed files
// outside git's folders or, with deletions, deleted some.
func PassedOver(client *project.Client, deletions bool) (events []journal.Event, err error) {
	const few, lookAt = 5, 200
	newest, err := newestEvents(client)
	var byName class.Tree
	for _, event := range newest {
		all := event.Tally.All
		if err != nil || len(events) == few {
			break
		} else if event.Recovery || event.UndoneBy+event.UndeletedBy != 0 || all == (journal.Counts{}) || deletions && (all.Deleted == 0 || all.Bytes == 0) {
			continue
		}
		var entries []journal.Entry
		entries, err = client.Entries(journal.Query{Event: event.ID, Limit: lookAt})
		if slices.ContainsFunc(entries, func(e journal.Entry) bool { return byName.Git(e.Path).Part == class.None }) {
			events = append(events, event)
		}
	}
	return events, err
}
