package losses

import (
	"context"
	"maps"
	"path"
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
	"github.com/keepfs/keepfs/restore"
)

// Mending is what brings an account's open losses back.
type Mending struct {
	// Left are the losses that later work is in the way of.
	Left []Left
	// Superseded are those at a path that was lost before. Only one can be in place.
	Superseded []*Version

	reading  *reading
	versions []*Version
	refs     []restore.EventRefChange
}

// Left is a loss that stays open, and the later work that its return would replace.
type Left struct {
	*Version
	Why string
}

// Mend chooses what mends a's open losses. Without force, it leaves those where there is later work.
func (a *Account) Mend(force bool) (*Mending, error) {
	m := a.earliest()
	if !force {
		if err := m.spareFiles(); err != nil {
			return nil, err
		}
	}
	m.chooseRefs(a.Versions, force)
	return m, nil
}

// MendsAtOnce reports whether a has open losses, and no two at one path.
func (a *Account) MendsAtOnce() bool {
	m := a.earliest()
	return len(m.versions) > 0 && len(m.Superseded) == 0
}

// Empty reports whether m brings nothing back.
func (m *Mending) Empty() bool { return len(m.versions)+len(m.refs) == 0 }

// Versions returns the files that m brings back.
func (m *Mending) Versions() []restore.Deletion { return deletionsOf(m.versions) }

// Goal returns today's tree with what m brings back.
func (m *Mending) Goal(client *project.Client) (*restore.Goal, error) {
	goal, err := client.Versions(m.Versions())
	if err == nil {
		goal.BringBackRefs(m.refs)
	}
	return goal, err
}

func deletionsOf(versions []*Version) []restore.Deletion {
	deletions := make([]restore.Deletion, len(versions))
	for i, v := range versions {
		deletions[i] = restore.Deletion{Path: v.Home(), Entry: *v.Entry}
	}
	return deletions
}

// earliest chooses the earliest open loss of each path, with the folders that went with it.
func (a *Account) earliest() *Mending {
	m, chosen, along := &Mending{reading: a.reading}, map[string]*Version{}, map[change]bool{}
	for _, v := range a.Versions {
		switch {
		case !v.Open() || v.IsDir():
			continue
		case v.facts.dropsCommits: // its refs come back by name, so its path is of no concern
			m.versions = append(m.versions, v)
			continue
		case chosen[v.Home()] != nil:
			m.Superseded = append(m.Superseded, v)
			continue
		}
		chosen[v.Home()] = v
		for folder := path.Dir(v.Home()); folder != "." && !along[change{v.Event, folder}]; folder = path.Dir(folder) {
			along[change{v.Event, folder}] = true
		}
	}
	// Outermost first, since a folder that comes back brings the empty ones in it.
	all := a.reading.versions
	for _, v := range slices.Backward(all) {
		above := chosen[path.Dir(v.Home())]
		inFolder := v.IsDir() && above != nil && above.Event == v.Event && !v.facts.generated && a.reading.selects(v.Entry)
		if chosen[v.Home()] == nil && v.Restorable() && !v.Has(journal.Fresh) && (inFolder || along[change{v.Event, v.Home()}]) {
			chosen[v.Home()] = v
		}
	}
	m.versions = append(m.versions, filter(all, func(v *Version) bool { return chosen[v.Home()] == v })...)
	return m
}

// spareFiles leaves the versions whose path has been changed or committed since.
func (m *Mending) spareFiles() error {
	r := m.reading
	files := filter(m.versions, func(v *Version) bool { return !v.facts.dropsCommits })
	changed, err := r.source.ChangedSince(deletionsOf(files))
	if err != nil {
		return err
	}
	why := map[string]string{}
	for _, v := range r.committedSince(files) {
		why[restore.ThingAt(v.Home())] = "it has been committed since"
	}
	for thing := range changed {
		why[thing] = "it has been changed since"
	}
	left := map[string]bool{}
	m.versions = filter(m.versions, func(v *Version) bool {
		reason := why[restore.ThingAt(v.Home())]
		for folder := path.Dir(v.Home()); reason == "" && folder != "."; folder = path.Dir(folder) {
			if why[folder] != "" {
				reason = "a later file has the name of its folder"
			}
		}
		if reason != "" && v.Open() && !v.IsDir() {
			m.Left, left[v.Home()] = append(m.Left, Left{v, reason}), true
		}
		return reason == ""
	})
	m.Superseded = filter(m.Superseded, func(v *Version) bool { return !left[v.Home()] })
	return nil
}

// committedSince returns the versions whose place a file has taken that was then committed.
func (r *reading) committedSince(versions []*Version) (committed []*Version) {
	versions = filter(versions, func(v *Version) bool { return v.facts.git == class.None && r.source.file(r.returnsTo(v)) != nil })
	r.repositories.askEach(versions, func(ctx context.Context, repo *repository, versions []*Version) {
		earliest, places := time.Now(), make([]string, len(versions))
		for i, v := range versions {
			places[i] = r.returnsTo(v)
			if written := r.source.file(places[i]).Mtime; written.Before(earliest) {
				earliest = written
			}
		}
		head, idLength := repo.atHead(ctx, places)
		times := repo.LastCommitted(ctx, earliest)
		for i, v := range versions {
			now := r.source.file(places[i])
			commit, written := times[repo.name(places[i])], now.Mtime.Truncate(time.Second)
			// Git counts whole seconds, so within one it matters whether git wrote the file.
			later := commit.After(written) || commit.Equal(written) && !v.facts.thrownBack
			if later && slices.Contains(r.blobIDs(now, idLength), head[places[i]]) {
				committed = append(committed, v)
			}
		}
	})
	return committed
}

// chooseRefs chooses the earliest loss of each ref. Without force, it leaves those that have moved since.
func (m *Mending) chooseRefs(versions []*Version, force bool) {
	taken, notWhole := map[restore.RefChange]bool{}, map[*Version]bool{}
	for _, v := range filter(versions, func(v *Version) bool { return v.Open() && v.facts.dropsCommits }) {
		for _, c := range v.refs {
			ref := restore.RefChange{Repository: c.Repository, Name: c.Name}
			why := ""
			switch {
			case c.Name == restore.Stash: // there is room for all
				ref.From = c.From
			case taken[ref]:
				why = c.Name + " was lost before too, and can be at only one commit"
			case c.Today != "" && c.Today != c.To && !force && !m.reading.startedAfresh(c):
				why = c.Name + " has other commits now"
			}
			if why != "" {
				m.Left, notWhole[v] = append(m.Left, Left{v, why}), true
			} else if !taken[ref] {
				m.refs = append(m.refs, c)
			}
			taken[ref] = true
		}
		// With its repository gone too, that comes back from the later time, and the refs by name.
		notWhole[v] = notWhole[v] || !m.reading.source.IsRepository(v.refs[0].Repository)
	}
	// A version that is asked for closes its loss.
	m.versions = filter(m.versions, func(v *Version) bool { return !notWhole[v] })
}

// startedAfresh reports whether c's event deleted the history, and its ref now has only a first commit
// of the files as they were then. That completes the accident, however many commands it took.
func (r *reading) startedAfresh(c restore.EventRefChange) (afresh bool) {
	if !r.deeds[c.Event].lostObjects || r.committedWorkAfter(c.Event) {
		return false
	}
	r.repositories.ask(func(ctx context.Context) {
		commit, parent := c.Today+"^0", c.Today+"^"
		found := r.source.gitFolder(c.Repository).Objects(ctx, []string{commit, parent})
		afresh = found[commit].ID != "" && found[parent].ID == ""
	})
	return afresh
}

// committedWorkAfter reports whether files were changed after event, and a commit or fetch followed.
func (s *story) committedWorkAfter(event uint64) bool {
	worked := false
	for _, id := range slices.Sorted(maps.Keys(s.deeds)) {
		if d := s.deeds[id]; id > event && !s.events[id].Recovery {
			if worked = worked || d.changedWork; worked && (d.committed || d.fetched) {
				return true
			}
		}
	}
	return false
}

// NotKept returns the losses that nothing can mend.
func (a *Account) NotKept() []Loss {
	return (&Account{Versions: filter(a.Versions, (*Version).NotKept)}).Losses()
}
