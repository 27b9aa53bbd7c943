package history

import (
	"maps"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/journal"
)

// entrySource is a project.Client.
type entrySource interface {
	Entries(journal.Query) ([]journal.Entry, error)
}

// Following returns f with the past that its files had under other names.
func (f Focus) Following(log entrySource) (Focus, error) {
	if f.Whole() {
		return f, nil
	}
	// Few paths were ever renamed, and the index finds that out without reading the whole log.
	var tops journal.Scope
	for _, path := range f.Paths {
		if top, _, nested := strings.Cut(path, "/"); nested {
			tops.Paths = append(tops.Paths, top)
		}
	}
	entries, err := log.Entries(journal.Query{Scope: f.Scope})
	if err == nil && len(tops.Paths) > 0 {
		var folders []journal.Entry
		folders, err = log.Entries(journal.Query{Scope: tops, Folders: true})
		entries = append(entries, folders...)
	}
	probe := Focus{Scope: f.Scope}
	if probe.trace(entries); err != nil || len(probe.formerNames)+len(probe.former) == 0 {
		return f, err
	}
	entries, err = log.Entries(journal.Query{})
	f.trace(entries)
	return f, err
}

// trace goes back through entries, and notes the names that f's files had, and what happened to
// them while they had those.
func (f *Focus) trace(entries []journal.Entry) {
	then := map[string]bool{} // the files' names outside the scope, as of the entry at hand
	f.formerNames = map[string]bool{}
	for i := range slices.Backward(entries) {
		e := &entries[i]
		inScope := f.Covers(e.Path) || e.From != "" && f.Covers(e.From)
		concerns := isUnderAny(e.Path, then)
		// A save by way of a temporary file is no renaming.
		if e.Op == journal.Rename && !e.Has(journal.Fresh) {
			var before []string
			if concerns || f.Covers(e.Path) {
				before = append(before, e.From)
			}
			delete(then, e.Path)
			delete(then, e.From) // until here, that name was another file's
			if e.IsDir() {
				for _, name := range slices.Concat(f.Paths, slices.Collect(maps.Keys(then))) {
					if rest, inside := strings.CutPrefix(name, e.Path+"/"); inside {
						before, concerns = append(before, e.From+"/"+rest), true
						delete(then, name)
					}
				}
				concerns = concerns || slices.ContainsFunc(f.Paths, func(path string) bool { return journal.Under(path, e.From) })
			}
			for _, name := range before {
				if !f.Covers(name) {
					then[name], f.formerNames[name] = true, true
				}
			}
		}
		if concerns && !inScope {
			f.former = append(f.former, *e)
		}
	}
}

func isUnderAny(path string, names map[string]bool) bool {
	for len(names) > 0 && !names[path] {
		end := strings.LastIndexByte(path, '/')
		if end < 0 {
			return false
		}
		path = path[:end]
	}
	return len(names) > 0
}

// Entries returns, oldest first, the entries in f's scope that q selects, and those under former names.
func (f Focus) Entries(log entrySource, q journal.Query) ([]journal.Entry, error) {
	q.Scope = f.Scope
	entries, err := log.Entries(q)
	q.Scope = journal.Scope{}
	for i := range f.former {
		if q.Selects(&f.former[i]) {
			entries = append(entries, f.former[i])
		}
	}
	slices.SortFunc(entries, func(a, b journal.Entry) int { return int(a.ID) - int(b.ID) })
	return entries, err
}
