package journal

import (
	"slices"
	"time"

	"github.com/keepfs/keepfs/journal/class"
)

// renameFollower follows a scope's files through renames, so that a secret is also found under the names
// that it was given later.
type renameFollower struct {
	scope   Scope
	moved   map[string]time.Time // today's names of files that have left the scope, and when they left
	kept    map[uint64]bool      // hashes of the paths outside the scope that have versions
	survey  *survey
	archive *Archive
}

// follow reports whether e is about a file of the scope, with bytes that it had there. It must
// see every entry, in order.
func (f *renameFollower) follow(e *Entry) bool {
	if f.scope.Whole() {
		return true
	}
	if e.Op == Rename {
		f.rename(e)
		return f.scope.Covers(e.Path)
	}
	left, moved := f.moved[e.Path]
	if e.Deletes() || e.Op == Replace {
		delete(f.moved, e.Path)
	}
	switch {
	case f.scope.Covers(e.Home()), f.scope.Covers(e.Path) && !e.DropsBackup(), f.swapsFor(e), f.isJournal(e):
		return true
	case e.Has(Kept) && !moved:
		f.kept[f.survey.hash(e.Path)] = true
	case !moved || !e.Has(Kept):
	case e.Mtime.After(left):
		f.survey.related = appendName(f.survey.related, e.Path)
	default:
		f.survey.renamed = appendName(f.survey.renamed, e.Path)
		return true
	}
	return false
}

// swapsFor reports whether e is about an editor's working copy of a file that the scope names.
func (f *renameFollower) swapsFor(e *Entry) bool {
	// A file that was moved aside is known by its own name.
	return e.From == "" && slices.ContainsFunc(class.SwapFor(e.Path), func(path string) bool { return slices.Contains(f.scope.Paths, path) })
}

// isJournal reports whether e keeps rows of a SQLite database in the scope. The name does not prove
// that: "work-journal" may be somebody's diary.
func (f *renameFollower) isJournal(e *Entry) bool {
	database, named := class.DatabaseOf(e.Home())
	if !named || !e.Has(Kept) || !f.scope.Covers(database) {
		return false
	}
	const writeAhead, rollback, unsynced = "\x37\x7f\x06", "\xd9\xd5\x05", "\x00\x00\x00"
	head, _ := f.archive.ReadAt(Source{Entry: e.ID, Size: e.Size}, 0, len(writeAhead)) // in doubt, it stays
	return slices.Contains([]string{writeAhead, rollback, unsynced}, string(head))
}

func (f *renameFollower) rename(e *Entry) {
	if f.scope.Covers(e.Path) && f.kept[f.survey.hash(e.From)] {
		f.survey.related = appendName(f.survey.related, e.From)
	}
	carried := map[string]time.Time{}
	for path, left := range f.moved {
		if Under(path, e.From) {
			carried[path] = left
			delete(f.moved, path)
		}
	}
	// Only files named one by one are followed: what was moved out of a pruned folder was rescued,
	// and a download's temporary name was never its own.
	for _, path := range f.scope.Paths {
		if Under(path, e.From) && (path != e.From || !e.IsDir()) && !e.Has(Fresh) {
			carried[path] = e.Time
		}
	}
	for path, left := range carried {
		f.moved[e.Path+path[len(e.From):]] = left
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
