package journal

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Rebuildable reports whether the slash-separated, project-relative path is, or lies under, a
// folder whose name says that a tool can make it again. Folders that say so by a marker file
// are the caller's to find: see [CacheMarkers].
func Rebuildable(relative string) bool {
	for name := range strings.SplitSeq(relative, "/") {
		switch name {
		case "node_modules", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox",
			".gradle", ".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache", ".vite", ".sass-cache",
			".zig-cache", ".dart_tool", "bower_components", ".eslintcache", ".DS_Store":
			return true
		}
	}
	return false
}

// CacheMarkers returns the names of the files that make their folder rebuildable.
func CacheMarkers() []string {
	return []string{"CACHEDIR.TAG"}
}

// InGit returns the part of a project-relative path below its .git folder, if it has one.
func InGit(relative string) (string, bool) {
	if rest, ok := strings.CutPrefix(relative, ".git/"); ok {
		return rest, true
	}
	_, rest, ok := strings.Cut(relative, "/.git/")
	return rest, ok
}

// SwapFile reports whether an editor makes and removes files of this name as it works.
func SwapFile(relative string) bool {
	name := path.Base(relative)
	extension := path.Ext(name)
	vim := name[0] == '.' && slices.Contains([]string{".swp", ".swo", ".swn", ".swx", ".swpx"}, extension)
	emacs := strings.HasPrefix(name, ".#") || len(name) > 2 && name[0] == '#' && name[len(name)-1] == '#'
	return vim || emacs || strings.HasSuffix(name, "~") || extension == ".kate-swp" ||
		strings.HasSuffix(name, "___jb_tmp___") || strings.HasSuffix(name, "___jb_old___") ||
		strings.HasPrefix(name, ".~lock.")
}

// Matches reports whether pattern covers the project-relative path, as in .gitignore: a pattern
// without a slash matches a name at any depth, and a matched folder covers all that is under it.
func Matches(pattern, relative string) bool {
	pattern = strings.TrimSuffix(pattern, "/")
	if !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern
	}
	return globCovers(strings.TrimPrefix(strings.TrimPrefix(pattern, "./"), "/"), relative)
}

func globCovers(glob, relative string) bool {
	return doublestar.MatchUnvalidated(glob, relative) || doublestar.MatchUnvalidated(glob+"/**", relative)
}

// Scope is a set of project-relative paths, each with all that is under it. The zero Scope is
// the whole project.
type Scope struct {
	Paths []string // "" is the project's root
	Globs []string // with **
}

// Whole reports whether s is the whole project.
func (s Scope) Whole() bool {
	return len(s.Paths)+len(s.Globs) == 0 || slices.Contains(s.Paths, "")
}

// Covers reports whether relative is in s.
func (s Scope) Covers(relative string) bool {
	return s.Whole() ||
		slices.ContainsFunc(s.Paths, func(dir string) bool { return Under(relative, dir) }) ||
		slices.ContainsFunc(s.Globs, func(glob string) bool { return globCovers(glob, relative) })
}

// Under reports whether the project-relative path is dir or lies under it.
func Under(relative, dir string) bool {
	return dir == "" || strings.HasPrefix(relative, dir) && (len(relative) == len(dir) || relative[len(dir)] == '/')
}

// Named returns the path by which s covers relative: itself, or the nearest folder above it.
func (s Scope) Named(relative string) string {
	for ; relative != "." && relative != ""; relative = path.Dir(relative) {
		if slices.Contains(s.Paths, relative) ||
			slices.ContainsFunc(s.Globs, func(glob string) bool { return doublestar.MatchUnvalidated(glob, relative) }) {
			return relative
		}
	}
	return ""
}
