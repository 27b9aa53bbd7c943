package journal

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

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

// Each returns a scope for each of s's paths and globs.
func (s Scope) Each() []Scope {
	var scopes []Scope
	for _, path := range s.Paths {
		scopes = append(scopes, Scope{Paths: []string{path}})
	}
	for _, glob := range s.Globs {
		scopes = append(scopes, Scope{Globs: []string{glob}})
	}
	return scopes
}
