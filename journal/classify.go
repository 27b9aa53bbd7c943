package journal

import (
	"strings"

	"github.com/keepfs/keepfs/journal/class"
)

// Rebuildable reports whether a tool can make the project-relative path again, by its name.
//
// Deprecated: use [class.Generated].
func Rebuildable(relative string) bool { return class.Generated(relative) }

// CacheMarkers returns the names of the files that make their folder rebuildable.
//
// Deprecated: use [class.Tree.Generated].
func CacheMarkers() []string { return []string{class.CacheTag} }

// InGit returns the part of a project-relative path below its .git folder, if it has one.
//
// Deprecated: use [class.Tree.Git], which knows git's other layouts too.
func InGit(relative string) (string, bool) {
	_, rest, ok := strings.Cut("/"+relative, "/.git/")
	return rest, ok
}

// SwapFile reports whether an editor makes and removes files of this name as it works.
//
// Deprecated: use [class.Swap].
func SwapFile(relative string) bool { return class.Swap(relative) }
