package losses

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
	"github.com/keepfs/keepfs/restore/sqlite"
)

// A SQLite database is judged by its rows. Its bytes mislead both ways: deleted rows leave theirs
// behind, or only add to the journal, while a VACUUM moves them all.

// uncounted is changes[i] of the database at path, whose rows have yet to be counted.
type uncounted struct {
	path    string
	changes []restore.DatabaseChange
	i       int
}

func (u uncounted) first() *journal.Entry { return &u.changes[u.i].Entries[0] }

// findDatabaseChanges lists the changes to databases that r's query selects, the newest first.
func (r *reading) findDatabaseChanges() error {
	var entries []*journal.Entry
	for i := range r.entries {
		e := &r.entries[i]
		path := restore.ThingAt(e.Path)
		mayBeDatabase := path != e.Path || e.IsRegular() && sqlite.WholePages(e.Size)
		if mayBeDatabase && !e.Has(journal.Cache) && r.selects(entryAt(path, e)) && r.tree.Generated(path, false) == "" {
			entries = append(entries, e)
		}
	}
	databases, err := r.source.DatabaseChanges(entries)
	for path, changes := range databases {
		for _, name := range r.moves.laterNames(path) { // its rows may have come back under another name
			if name != path {
				changes = slices.Concat(changes, databases[name])
			}
		}
		for i, c := range databases[path] {
			if first := &c.Entries[0]; c.Before != nil && c.After != nil && r.selects(entryAt(path, first)) && !r.events[first.Event].Recovery {
				r.uncounted = append(r.uncounted, uncounted{path, changes, i})
			}
		}
	}
	slices.SortFunc(r.uncounted, func(a, b uncounted) int { return cmp.Compare(b.first().ID, a.first().ID) })
	return err
}

// countRows judges the changes that are uncounted, until pause says to stop.
func (r *reading) countRows(pause func() bool) {
	counter := newCounter(r.source)
	for len(r.uncounted) > 0 {
		next := r.uncounted[0]
		r.judgeChange(counter, next.path, next.changes, next.i)
		if r.uncounted = r.uncounted[1:]; pause() {
			return
		}
	}
}

// UncountedUntil returns the time of the newest change to a database whose rows there was no time
// to count, or zero.
func (a *Account) UncountedUntil() time.Time {
	if len(a.reading.uncounted) == 0 {
		return time.Time{}
	}
	return a.reading.uncounted[0].first().Time
}

func entryAt(path string, e *journal.Entry) *journal.Entry {
	moved := *e
	moved.Path, moved.From = path, ""
	return &moved
}

// judgeChange adds to the facts about the versions of changes[i], if its rows can be counted.
func (r *reading) judgeChange(counter *counter, path string, changes []restore.DatabaseChange, i int) {
	c := changes[i]
	event := r.events[c.Entries[0].Event]
	lost, counted := counter.compare(c.Before, c.After)
	if len(lost) > 0 {
		lost = filter(counter.lostByEvent(changes, i, lost), func(loss sqlite.Loss) bool { return !isChurn(loss, event, c) })
	}
	versions := r.versionsOf(c.Entries)
	for _, v := range versions {
		switch {
		case v.Home() == path:
			v.facts.livesOn = counted
		case v.facts.noise || v.Has(journal.Fresh):
		case r.source.SameContent(c.Before, c.After):
			v.facts.noise = true
		default: // a journal was deleted that had more to give, and is the loss itself
			return
		}
	}
	ownVersion := slices.ContainsFunc(versions, func(v *Version) bool { return v.Home() == path })
	askedFor := r.query.Scope.Named(path) == path && !ownVersion
	if len(lost) == 0 && !askedFor {
		return
	}
	v := r.versionBefore(path, c)
	if v == nil {
		return
	}
	v.database, v.facts.livesOn, v.facts.rows = c.Before, true, tellRows(lost)
	if after := counter.census(c.After); len(lost) > 0 && after != nil && after.Unreadable {
		v.facts.rows = "it can no longer be read as a database"
	}
	v.facts.rowsReplaced = len(lost) > 0 && !slices.ContainsFunc(lost, func(loss sqlite.Loss) bool { return !loss.Replaced })
	v.Back = r.stands(event.UndoneBy) || len(lost) > 0 && r.rowsAreBack(counter, changes[i:], lost)
	for _, part := range slices.Concat(c.Before.Parts(), c.After.Parts()) { // without both, the loss could not be seen again
		if part.Source.Entry != 0 {
			v.needs = append(v.needs, part.Source.Entry)
		}
	}
}

// versionAt returns the place in r.versions of the first whose entry has at least the number id.
func (r *reading) versionAt(id uint64) (int, bool) {
	return slices.BinarySearchFunc(r.versions, id, func(v *Version, id uint64) int { return cmp.Compare(v.ID, id) })
}

func (r *reading) versionsOf(entries []journal.Entry) (versions []*Version) {
	for _, e := range entries {
		if i, found := r.versionAt(e.ID); found {
			versions = append(versions, r.versions[i])
		}
	}
	return versions
}

// versionBefore returns the version that stands for the database as it was before c, or nil. Where
// the change began in a journal it adds one, which a recovery knows by that entry's number.
func (r *reading) versionBefore(path string, c restore.DatabaseChange) *Version {
	first := slices.IndexFunc(c.Entries, func(e journal.Entry) bool {
		passing := e.Has(journal.Fresh) && e.Deletes()
		return restore.HasVersion(&e) && !passing
	})
	if first < 0 {
		return nil
	}
	e := &c.Entries[first]
	if i, found := r.versionAt(e.ID); found && e.Home() == path {
		return r.versions[i]
	} else if restore.ThingAt(e.Path) == e.Path {
		return nil
	}
	e = entryAt(path, e)
	// As an append, it is not among the overwrites that its event has counted.
	e.Op, e.Flags, e.Meta = journal.Write, journal.Kept|journal.Append|e.Flags&journal.Dismissed, c.Before.Meta
	v := &Version{Entry: e, By: r.events[e.Event], place: path}
	after, _ := r.versionAt(e.ID + 1)
	r.versions = slices.Insert(r.versions, after, v)
	return v
}

// rowsAreBack reports whether the tables have what they lost again: today, or after a recovery that stands.
func (r *reading) rowsAreBack(counter *counter, since []restore.DatabaseChange, lost []sqlite.Loss) bool {
	for i, c := range since {
		event := r.events[c.Entries[0].Event]
		restored := event != nil && event.Recovery && r.stands(event.ID)
		if (restored || i == len(since)-1) && counter.has(c.After, lost) {
			return true
		}
	}
	return false
}

// shortLived matches the tables that programs empty as a matter of course. It takes few names, since
// jobs or training_sessions may be all that an application is about.
var shortLived = regexp.MustCompile(`^((django|flask|auth|user)_)?sessions?$|(^|_)(cache|queue)(_|$)|_locks?$`)

// isChurn reports whether a loss looks like a program's ordinary work, as when it lets sessions expire
// or takes a few items off a list. What a command asks for by name never does.
func isChurn(loss sqlite.Loss, event *journal.Event, c restore.DatabaseChange) bool {
	table, command := strings.ToLower(loss.Table), strings.ToLower(event.Command)
	named := strings.Contains(command, table) && (byAgent(event) || strings.HasPrefix(command, "sqlite3 "))
	few := int64(2)
	if served := c.Before.Log != nil && c.After.Log != nil; served {
		few = 9
	}
	switch {
	case loss.Dropped, named:
		return false
	case shortLived.MatchString(table):
		return true
	case loss.Replaced, loss.After == 0 && byAgent(event):
		return false
	}
	return loss.Before-loss.After <= few
}

// tellRows puts losses into words that follow their database's path. It is "" for none.
func tellRows(lost []sqlite.Loss) string {
	const few = 3
	var parts []string
	for _, loss := range lost[:min(len(lost), few)] {
		rows := text.Count(int(loss.Before), "row")
		if loss.Estimated {
			rows = "about " + rows
		}
		switch {
		case loss.Dropped:
			parts = append(parts, fmt.Sprintf("%s was dropped, with its %s", loss.Table, rows))
		case loss.Replaced:
			parts = append(parts, fmt.Sprintf("%s had %s, whose content was mostly replaced", loss.Table, rows))
		default:
			after, _, _ := strings.Cut(text.Count(int(loss.After), "row"), " ")
			parts = append(parts, fmt.Sprintf("%s went from %s to %s", loss.Table, rows, after))
		}
	}
	if more := len(lost) - few; more > 0 {
		parts = append(parts, text.Count(more, "more table")+" lost rows")
	}
	return strings.Join(parts, "; ")
}
