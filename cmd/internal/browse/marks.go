package browse

import (
	"maps"

	"github.com/keepfs/keepfs/journal"
)

// marks are what the user has marked, by event and then by path, "" being the whole event. The
// nearest mark at or above a path decides.
type marks map[uint64]map[string]mark

type mark struct {
	on     bool   // else it takes a path out of a marked folder
	filter filter // only what was on screen is marked
}

func (m marks) nearest(event uint64, path string) mark {
	for own := m[event]; ; path = parentOf(path) {
		if found, ok := own[path]; ok || path == "" {
			return found
		}
	}
}

func (m marks) covers(event uint64, path string) bool {
	found := m.nearest(event, path)
	return found.on && found.filter.matches(path)
}

// extent is how much of a file, folder or event is marked.
type extent int

const (
	unmarked extent = iota
	partly
	wholly
)

// extent says how much is marked of what the filter shown leaves of path.
func (m marks) extent(event uint64, path string, folder bool, shown filter) extent {
	for other := range m[event] {
		if other != path && journal.Under(other, path) {
			return partly
		}
	}
	switch found := m.nearest(event, path); {
	case m.covers(event, path), found.on && found.filter == shown:
		return wholly
	case found.on && folder:
		return partly
	}
	return unmarked
}

// toggle marks all that is shown of path or, if that is marked already, none of it.
func (m marks) toggle(event uint64, path string, folder bool, shown filter) {
	on := m.extent(event, path, folder, shown) != wholly
	if m[event] == nil {
		m[event] = map[string]mark{}
	}
	maps.DeleteFunc(m[event], func(other string, _ mark) bool { return journal.Under(other, path) })
	switch inherited := m.nearest(event, path); {
	case inherited.on && inherited.filter.none() && on:
	case inherited.on || on:
		m[event][path] = mark{on, shown}
	case len(m[event]) == 0:
		delete(m, event)
	}
}

// wholeEvents reports whether nothing but entire events is marked.
func (m marks) wholeEvents() bool {
	for _, own := range m {
		if len(own) > 1 || own[""] != (mark{on: true}) {
			return false
		}
	}
	return true
}

func (m marks) count() (n int) {
	for _, own := range m {
		for _, found := range own {
			if found.on {
				n++
			}
		}
	}
	return n
}

func (m marks) clone() marks {
	copied := marks{}
	for event, own := range m {
		copied[event] = maps.Clone(own)
	}
	return copied
}

// scope returns the paths that have to be read to find what is marked of event.
func (m marks) scope(event uint64) (scope journal.Scope) {
	for path, found := range m[event] {
		switch {
		case path == "":
			if len(m[event]) == 1 {
				return found.filter.scope()
			}
			return journal.Scope{}
		case found.on:
			scope.Paths = append(scope.Paths, path)
		}
	}
	return scope
}
