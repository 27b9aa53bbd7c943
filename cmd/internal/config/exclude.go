package config

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// ExcludeIn returns the patterns of Exclude as the project in the physical folder dir matches its
// own paths against them. One that starts with a slash keeps its meaning in .gitignore too.
func (u *User) ExcludeIn(dir string) (patterns []string) {
	home := filepath.ToSlash(Home("", ""))
	for _, pattern := range u.Exclude {
		absolute := pattern
		for _, spelling := range []string{"~", "$HOME", "${HOME}"} {
			if rest, ok := strings.CutPrefix(filepath.ToSlash(pattern), spelling+"/"); ok {
				absolute = home + "/" + rest
			}
		}
		if absolute == pattern {
			patterns = append(patterns, pattern)
		}
		if !filepath.IsAbs(absolute) {
			continue
		}
		absolute = filepath.ToSlash(absolute)
		for _, inside := range within(absolute, dir) {
			// With a project in /app, "/app" means its own folder of that name, and not all of it.
			if inside != wholeProject || strings.HasPrefix(absolute, home+"/") {
				patterns = append(patterns, inside)
			}
		}
	}
	return patterns
}

const wholeProject = "/*"

// within returns what an absolute pattern matches in dir, as patterns from dir.
func within(pattern, dir string) []string {
	if dir == filepath.Dir(dir) { // every path is below it
		above, name := filepath.Split(filepath.FromSlash(strings.TrimSuffix(pattern, "/")))
		if rest, ok := proc.Below(dir, filepath.Join(proc.Physical(above), name)); ok {
			return []string{"/" + rest}
		}
		return nil
	}
	names := strings.Split(pattern, "/")
	var found []string
	for i := 2; i <= len(names); i++ {
		above := proc.Physical(filepath.FromSlash(strings.Join(names[:i], "/")))
		if rest, ok := proc.Below(above, dir); above == dir {
			return follow(names[i:], nil)
		} else if ok && names[i-1] != "" {
			found = follow(names[i:], strings.Split(rest, "/"))
		}
	}
	return found
}

// follow returns what is left of a pattern once its first names have matched the folders that lead to a project.
func follow(pattern, folders []string) []string {
	switch rest := strings.Join(pattern, "/"); {
	case rest == "":
		return []string{wholeProject}
	case len(folders) == 0:
		return []string{"/" + rest}
	case pattern[0] == "**":
		return slices.Concat(follow(pattern, folders[1:]), follow(pattern[1:], folders))
	case pattern[0] == folders[0] || doublestar.MatchUnvalidated(pattern[0], folders[0]):
		return follow(pattern[1:], folders[1:])
	}
	return nil
}
