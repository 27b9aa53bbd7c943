// Package history answers questions about a project's history, for log, diff, grep and browse.
// It changes nothing.
package history

import (
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// Focus is the paths that a question is about. Git's folders, generated files and a tool's own are
// left out, unless All is set or the scope names something of the kind.
type Focus struct {
	journal.Scope
	All bool
	// Generated leaves out only git's folders.
	Generated bool

	// Following sets these: the paths' earlier names, and the entries outside the scope that are about them.
	formerNames map[string]bool
	former      []journal.Entry
}

// Filter returns a test of whether a path of the project dir is in f. It is for one goroutine.
func (f Focus) Filter(dir string) func(path string) bool {
	tree := git.Classes(dir)
	machineMade := func(path string, isDir bool) bool {
		return tree.Git(path).Part != class.None || !f.Generated && (tree.Generated(path, isDir) != "" || tree.Noise(path))
	}
	named := slices.DeleteFunc(f.Each(), func(s journal.Scope) bool {
		return !machineMade(strings.Join(slices.Concat(s.Paths, s.Globs), ""), true)
	})
	return func(path string) bool {
		if !f.Covers(path) {
			return isUnderAny(path, f.formerNames)
		}
		return f.All || !machineMade(path, false) || slices.ContainsFunc(named, func(s journal.Scope) bool { return s.Covers(path) })
	}
}

// Lasting leaves out of one event's entries the making and removal of files that came and went.
func Lasting(entries []journal.Entry) []journal.Entry {
	gone := map[string]bool{}
	var lasting []journal.Entry
	for _, e := range slices.Backward(entries) {
		switch {
		case e.Has(journal.Fresh) && e.Deletes():
			gone[e.Path] = true
		case e.Has(journal.Fresh) && e.Destroys():
		case e.Op == journal.Create && gone[e.Path]:
			delete(gone, e.Path)
		default:
			lasting = append(lasting, e)
		}
	}
	slices.Reverse(lasting)
	return lasting
}
