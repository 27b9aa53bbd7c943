package journal

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/git-pkgs/gitignore"
)

// Matches reports whether pattern covers the project-relative path, as in .gitignore: a pattern
// without a slash matches a name at any depth, one that ends in a slash matches only folders, and
// a matched folder covers all that is under it. To ask about a folder, end relative with a slash.
// Unlike in .gitignore, {a,b} gives alternatives, and a leading # or ! is part of the name.
func Matches(pattern, relative string) bool {
	if end := strings.Index(pattern, "}"); end > 0 && pattern[end-1] != '\\' {
		if start := strings.LastIndex(pattern[:end], "{"); start >= 0 {
			return slices.ContainsFunc(strings.Split(pattern[start+1:end], ","), func(choice string) bool {
				return Matches(pattern[:start]+choice+pattern[end+1:], relative)
			})
		}
	}
	switch {
	case strings.HasPrefix(pattern, "./"):
		pattern = pattern[1:]
	case strings.HasPrefix(pattern, "#"), strings.HasPrefix(pattern, "!"):
		pattern = `\` + pattern
	}
	var matcher gitignore.Matcher
	matcher.AddPatterns([]byte(pattern), "")
	return matcher.Match(relative)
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
