// Package class says what a path is: somebody's work, something that a tool makes again, a tool's
// own business, or a part of a git repository. It is the only place that does, and it reads no
// disk. Paths are slash-separated and relative to the project.
package class

import (
	"hash/maphash"
	"strings"
)

// Tree classifies the paths of one project. It remembers what it has asked about folders, so make
// a new one to see changes, and use it from one goroutine. The zero Tree goes by names alone.
type Tree struct {
	// Has reports whether a file or folder is there, or was at the time of interest. Without it,
	// marked caches and repositories that are not called .git pass for work.
	Has func(path string) bool
	// Ignored reports whether git ignores a folder. Without it, dist, build and their like pass for work.
	Ignored func(folder string) bool
	// Tracked returns, in order, what git tracks at or under a path. Without it, that is nothing.
	Tracked func(path string) []string
	// Stamp, if set, returns a number that changes whenever those two answers about a folder may.
	// It is far quicker than they are.
	Stamp func(folder string) uint32

	makers       map[folderKey]Maker
	tracked      map[folderKey][]string
	repositories map[folderKey]bool
}

// A folderKey is 128 bits of a path's hash. The paths themselves grow with the square of a tree's depth.
type folderKey [2]uint64

var seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func (t *Tree) has(folder, name string) bool { return t.Has != nil && t.Has(join(folder, name)) }

func remember[T any](answers *map[folderKey]T, folder string, ask func() T) T {
	key := folderKey{maphash.Comparable(seeds[0], folder), maphash.Comparable(seeds[1], folder)}
	answer, known := (*answers)[key]
	if known {
		return answer
	}
	if *answers == nil {
		*answers = map[folderKey]T{}
	}
	answer = ask()
	(*answers)[key] = answer
	return answer
}

func join(folder, name string) string {
	if folder == "" {
		return name
	}
	return folder + "/" + name
}

func firstName(path string) string {
	name, _, _ := strings.Cut(path, "/")
	return name
}
