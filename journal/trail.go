package journal

import (
	"slices"
	"time"

	"github.com/keepfs/keepfs/journal/class"
)

// trail follows a scope's files through renames, so that a secret is also found under the names
// that it was given later.
type trail struct {
	scope  Scope
	moved  map[string]time.Time // today's names of files that have left the scope, and when they left
	kept   map[uint64]bool      // hashes of the paths outside the scope that have versions
	survey *survey
}

// follow reports whether e is about a file of the scope, with bytes that it had there. It must
// see every entry, in order.
func (t *trail) follow(e *Entry) bool {
	if t.scope.Whole() {
		return true
	}
	if e.Op == Rename {
		t.rename(e)
		return t.scope.Covers(e.Path)
	}
	left, moved := t.moved[e.Path]
	if e.Deletes() || e.Op == Replace {
		delete(t.moved, e.Path)
	}
	switch {
	case t.scope.Covers(e.Home()), t.scope.Covers(e.Path) && !e.DropsBackup(), t.swapsFor(e):
		return true
	case e.Has(Kept) && !moved:
		t.kept[t.survey.hash(e.Path)] = true
	case !moved || !e.Has(Kept):
	case e.Mtime.After(left):
		t.survey.related = appendName(t.survey.related, e.Path)
	default:
		t.survey.renamed = appendName(t.survey.renamed, e.Path)
		return true
	}
	return false
}

// swapsFor reports whether e is about an editor's working copy of a file that the scope names.
func (t *trail) swapsFor(e *Entry) bool {
	// A file that was moved aside is known by its own name.
	return e.From == "" && slices.ContainsFunc(class.SwapFor(e.Path), func(path string) bool { return slices.Contains(t.scope.Paths, path) })
}

func (t *trail) rename(e *Entry) {
	if t.scope.Covers(e.Path) && t.kept[t.survey.hash(e.From)] {
		t.survey.related = appendName(t.survey.related, e.From)
	}
	carried := map[string]time.Time{}
	for path, left := range t.moved {
		if Under(path, e.From) {
			carried[path] = left
			delete(t.moved, path)
		}
	}
	// Only files named one by one are followed: what was moved out of a pruned folder was rescued,
	// and a download's temporary name was never its own.
	for _, path := range t.scope.Paths {
		if Under(path, e.From) && (path != e.From || !e.IsDir()) && !e.Has(Fresh) {
			carried[path] = e.Time
		}
	}
	for path, left := range carried {
		t.moved[e.Path+path[len(e.From):]] = left
	}
}

// appendName adds to a short list of distinct names.
func appendName(names []string, name string) []string {
	const enough = 100
	if len(names) < enough && !slices.Contains(names, name) {
		return append(names, name)
	}
	return names
}
