package losses

import (
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
)

// WithContents returns the version that entry destroyed and, if that is a folder, all that its
// event deleted in it.
func WithContents(client *project.Client, entry journal.Entry) ([]restore.Deletion, error) {
	versions := []restore.Deletion{{Path: entry.Home(), Entry: entry}}
	if !entry.IsDir() {
		return versions, nil
	}
	entries, err := client.Entries(journal.Query{Event: entry.Event, Scope: journal.Scope{Paths: []string{entry.Home()}}})
	seen := map[string]bool{entry.Home(): true}
	for _, e := range entries {
		if e.Destroys() && !e.Has(journal.Fresh) && journal.Under(e.Home(), entry.Home()) && !seen[e.Home()] {
			seen[e.Home()] = true
			versions = append(versions, restore.Deletion{Path: e.Home(), Entry: e})
		}
	}
	return versions, err
}

// StepBack takes the newest versions of some files, and goes further back for each file that the
// same command has just restored, so that typing it again does not toggle. oldest are the paths
// that have no version left to go back to.
func StepBack(client *project.Client, newest []restore.Deletion, since time.Time) (versions []restore.Deletion, oldest []string, err error) {
	today, err := client.Undelete(nil)
	if err != nil {
		return nil, nil, err
	}
	for _, version := range newest {
		restored, err := justRestored(client, version.Path, today.File(version.Path))
		if err != nil {
			return nil, nil, err
		}
		if restored == nil {
			versions = append(versions, version)
			continue
		}
		older, _, err := client.Newest(journal.Scope{Paths: []string{version.Path}}, since, restored.Time.Add(-time.Nanosecond))
		if err != nil {
			return nil, nil, err
		}
		if len(older) == 0 {
			oldest = append(oldest, version.Path)
		}
		versions = append(versions, older...)
	}
	return versions, oldest, nil
}

// justRestored returns the earliest entry with the version that is now at path, if the last
// change there was a plain restore.
func justRestored(client *project.Client, path string, now *restore.Version) (*journal.Entry, error) {
	scope, err := client.WithJournals(journal.Scope{Paths: []string{path}})
	if err != nil {
		return nil, err
	}
	entries, err := client.Entries(journal.Query{Scope: scope})
	if err != nil || now == nil || len(entries) == 0 {
		return nil, err
	}
	last, err := client.Event(entries[len(entries)-1].Event)
	if err != nil || !restoresByPath(&last) {
		return nil, err
	}
	if ofDatabase, err := client.EarliestAsToday(path); ofDatabase != nil || err != nil {
		return ofDatabase, err
	}
	for i := range entries {
		e := &entries[i]
		if e.Home() != path || !e.Restorable() || e.Size != now.Size || !e.Mtime.Equal(now.Mtime) {
			continue
		}
		if same, err := client.Same(restore.VersionOf(e).Source, now.Source); err != nil || same || !e.IsRegular() {
			return e, err
		}
	}
	return nil, nil
}

func restoresByPath(event *journal.Event) bool {
	return event.Recovery && slices.Contains(wordsOf(event), "restore") && !hasFlag(event, "--at", "--id", "--lost")
}
