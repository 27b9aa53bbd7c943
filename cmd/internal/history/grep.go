package history

import (
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
)

// Opener runs one operation on a project. A long search lets go of the project between operations,
// so that a pager on its output holds up neither hooks nor a mount.
type Opener func(operation func(*project.Client) error) error

// Search is a search of kept versions.
type Search struct {
	Expression   string
	Focus        Focus
	Since, Until time.Time
	// Lines is how many matching lines are wanted of each version.
	Lines int
}

// Hit is a version that matches, or that could not be read.
type Hit struct {
	journal.Entry
	By *journal.Event
	project.Searched
}

// Searched counts the versions that a search read, and those that its focus left out.
type Searched struct{ Versions, LeftOut int }

// One operation reads at most so much, or one version.
const batchBytes, batchVersions = 64 << 20, 10_000

// Run calls found with each batch of hits, newest first, until that fails.
func (s Search) Run(open Opener, found func([]Hit) error) (Searched, error) {
	var versions []journal.Entry
	var wanted func(path string) bool
	err := open(func(client *project.Client) (err error) {
		wanted = s.Focus.Filter(client.Dir)
		versions, err = client.Entries(journal.Query{Scope: s.Focus.Scope, Since: s.Since, Until: s.Until})
		return err
	})
	versions = slices.DeleteFunc(versions, func(e journal.Entry) bool { return !e.Has(journal.Kept) || !e.IsRegular() })
	kept := len(versions)
	versions = slices.DeleteFunc(versions, func(e journal.Entry) bool { return !wanted(e.Path) && !wanted(e.Home()) })
	slices.Reverse(versions)
	searched := Searched{len(versions), kept - len(versions)}
	for len(versions) > 0 && err == nil {
		n, size := 0, int64(0)
		for ; n < min(len(versions), batchVersions) && size < batchBytes; n++ {
			size += versions[n].Size
		}
		var hits []Hit
		err = open(func(client *project.Client) (err error) {
			hits, err = s.batch(client, versions[:n])
			return err
		})
		if err == nil {
			err = found(hits)
		}
		versions = versions[n:]
	}
	return searched, err
}

func (s Search) batch(client *project.Client, versions []journal.Entry) ([]Hit, error) {
	sources := make([]journal.Source, len(versions))
	for i := range versions {
		sources[i] = journal.Source{Entry: versions[i].ID, Size: versions[i].Size}
	}
	results, err := client.Search(s.Expression, sources, s.Lines)
	if err != nil {
		return nil, err
	}
	var hits []Hit
	var entries []journal.Entry
	for i, result := range results {
		if result.Found() || result.Failure != "" {
			hits, entries = append(hits, Hit{Entry: versions[i], Searched: result}), append(entries, versions[i])
		}
	}
	events, err := client.EventsOf(entries)
	for i := range hits {
		hits[i].By = events[hits[i].Event]
	}
	return hits, err
}
