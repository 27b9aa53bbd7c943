package losses

import (
	"cmp"
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
)

// Recent is how far back losses are listed unless a time is given.
const Recent = 24 * time.Hour

// Query selects destroyed versions. Its zero value selects all.
type Query struct {
	Since  time.Time
	Scope  journal.Scope
	Events []uint64 // only these events'
	Run    string   // only this run's

	// deadline, if set, is when a hook can wait no longer. From then on, files are compared by their sizes.
	deadline time.Time
	// end, if set, is the first entry that is not read.
	end uint64
}

// Version is what one entry destroyed, with its worth.
type Version struct {
	*journal.Entry
	Verdict
	By   *journal.Event
	Back bool // it has been in the project again since

	facts facts
	// next is the version that was destroyed after it in the same file. Without one, that file is
	// now at place, if anywhere.
	next, previous *Version
	place          string

	refs []restore.EventRefChange // that it held, and that its repository lacks today

	// database is the version with its journals, if it is a database's that is judged by its rows.
	database *restore.Version
	needs    []uint64 // the other entries that have to stay for as long as it does

	askedGit    bool   // whether it has these bytes
	othersWrote bool   // the file after it holds more than the agent wrote there
	appendedTo  bool   // a later event has appended to the file after it
	remade      bool   // its own event put another file in its place
	committed   bool   // its change has been committed since
	rerun       bool   // a new run of the shell command that wrote it destroyed it
	missing     bool   // it is an open loss, and the last version of what is still missing
	backBy      uint64 // the recovery that brought it back, if one did
}

// Open reports whether v is a loss that can be put back, and has been neither that nor dismissed.
func (v *Version) Open() bool { return v.Worth == Lost && !v.Back && v.Restorable() && !v.Dismissed() }

// NotKept reports whether v may be missed, and is not in the archive. A pruned version does not
// count: without its bytes even a spare one looks lost, and retention itself tells of the losses it takes.
func (v *Version) NotKept() bool {
	return !v.Restorable() && !v.Back && v.Worth > Generated && !v.IsDir() && !v.Dismissed() && !v.Has(journal.Pruned)
}

// PrunedAway reports whether v may be missed, for all that is known of it since it was pruned.
func (v *Version) PrunedAway() bool {
	return v.Has(journal.Pruned) && v.Worth == Lost && v.facts.gone && !v.Back && !v.IsDir() && !v.Dismissed()
}

// Loss is what one event lost.
type Loss struct {
	Event        *journal.Event
	Open, Unkept []*Version
}

// Account is the versions that a query selects in one project.
type Account struct {
	Versions []*Version // oldest first

	reading *reading
}

// Refine makes an account from ReadLosses exact about the worth of every version.
func (a *Account) Refine() { a.reading.refine(a.Versions) }

// ReadLosses returns the versions that q selects. To be quick, it is exact only about the open
// losses: it may, for example, call a version edited that git has too.
func ReadLosses(client *project.Client, q Query) (*Account, error) { return read(client, q, draftAge) }

// Losses returns, newest first, the events with open losses or with versions that were not kept.
func (a *Account) Losses() []Loss {
	var losses []Loss
	index := map[uint64]int{}
	for _, v := range a.Versions {
		if v.IsDir() || !v.Open() && !v.NotKept() {
			continue
		}
		i, known := index[v.Event]
		if !known {
			i, index[v.Event] = len(losses), len(losses)
			losses = append(losses, Loss{Event: v.By})
		}
		if v.Open() {
			losses[i].Open = append(losses[i].Open, v)
		} else {
			losses[i].Unkept = append(losses[i].Unkept, v)
		}
	}
	slices.SortStableFunc(losses, func(a, b Loss) int { return cmp.Compare(b.Event.ID, a.Event.ID) })
	return losses
}

// Since returns the part of a that was destroyed from the given time on.
func (a *Account) Since(since time.Time) *Account {
	return &Account{filter(a.Versions, func(v *Version) bool { return !v.Time.Before(since) }), a.reading}
}

func filter[T any](all []T, wanted func(T) bool) []T {
	var found []T
	for _, one := range all {
		if wanted(one) {
			found = append(found, one)
		}
	}
	return found
}
