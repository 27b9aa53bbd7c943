package browse

import (
	"strings"
	"unicode"

	"github.com/keepfs/keepfs/journal"
)

// filter is what the user has typed, in lower case. It matches any text that contains it.
type filter string

func newFilter(typed string) filter { return filter(strings.ToLower(strings.TrimSpace(typed))) }

func (f filter) matches(s string) bool {
	return f == "" || strings.Contains(strings.ToLower(s), string(f))
}

func (f filter) matchesCommand(event *journal.Event) bool {
	return f.matches(event.Command) || f.matches(event.Program) || f.matches(event.Starter)
}

// scope returns the paths that f matches, so that the archive can search its index for them.
func (f filter) scope() journal.Scope {
	if f == "" {
		return journal.Scope{}
	}
	glob := "**/*"
	for _, r := range f {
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
