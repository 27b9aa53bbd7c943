package browse

import (
	"strings"
	"unicode"

	"github.com/keepfs/keepfs/cmd/internal/history"
	"github.com/keepfs/keepfs/journal"
)

// filter picks paths and commands. The zero filter picks all.
type filter struct {
	text string // what the user has typed, in lower case: it matches whatever contains it
	// found, if set, picks the versions of one event whose contents have the text.
	found *found
}

// found has the newest matching version of each path.
type found map[string]*history.Hit

func newFilter(typed string) filter { return filter{text: strings.ToLower(strings.TrimSpace(typed))} }

func (f filter) none() bool { return f == filter{} }

func (f filter) matches(s string) bool {
	if f.found != nil {
		return (*f.found)[s] != nil
	}
	return f.none() || strings.Contains(strings.ToLower(s), f.text)
}

// hit returns the version of path that f found by its contents, or nil.
func (f filter) hit(path string) *history.Hit {
	if f.found == nil {
		return nil
	}
	return (*f.found)[path]
}

// changes returns the versions that f found by their contents.
func (f filter) changes() changes {
	c := changes{}
	if f.found != nil {
		for path, hit := range *f.found {
			c[path] = &hit.Entry
		}
	}
	return c
}

// scope returns the paths that f matches, so that the archive can search its index for them.
func (f filter) scope() journal.Scope {
	if f.none() || f.found != nil {
		return journal.Scope{}
	}
	glob := "**/*"
	for _, r := range f.text {
		switch upper := unicode.ToUpper(r); {
		case upper != r:
			glob += "[" + string(r) + string(upper) + "]"
		case strings.ContainsRune(`\*?[]{}`, r):
			glob += `\` + string(r)
		default:
			glob += string(r)
		}
	}
	return journal.Scope{Globs: []string{glob + "*"}}
}
