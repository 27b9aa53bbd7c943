package class

import (
	"strings"
)

// Part is what a path is to a git repository.
type Part uint8

// The parts.
const (
	None   Part = iota // it is not in a git folder
	Other              // settings, hooks, a worktree's link, and the git folder itself
	Object             // the object store, with LFS's: later commits may need any of it
	Ref                // branches, tags and the stash, whether loose, packed or in a reftable
	Reflog             // the history of the refs
	Head               // which branch is checked out
	State              // the index, and notes of a fetch, merge or rebase in hand
	Lock               // it would stop git if it came back
)

// Git is a path's place in a git folder.
type Git struct {
	Part Part
	// Dir is the git folder: a .git, a submodule's within that, or a bare or separate one. Linked
	// worktrees share their main one's. It is "" if the project itself is that folder.
	Dir string
	// Name is the path below Dir, or below a linked worktree's own folder there.
	Name string
}

// Objects returns the path of the object store that g's refs point into.
func (g Git) Objects() string { return join(g.Dir, "objects") }

// Reftable reports whether g is in a reftable, whose files make sense only together.
func (g Git) Reftable() bool { return g.Part == Ref && firstName(g.Name) == "reftable" }

// Git returns path's place in a git folder. Its Part is None if it has none.
func (t *Tree) Git(path string) Git {
	for start := 0; start < len(path); {
		name, above := firstName(path[start:]), path[:max(start-1, 0)]
		if name == ".git" {
			return t.inGit(join(above, name), strings.TrimPrefix(path[start+len(name):], "/"))
		}
		// Worktrees are often put inside a bare repository, under names that are not git's.
		if gitsName(name) && t.repository(above) {
			return t.inGit(above, path[start:])
		}
		start += len(name) + 1
	}
	return Git{}
}

func (t *Tree) repository(folder string) bool {
	return t.Has != nil && remember(&t.repositories, folder, func() bool {
		return t.has(folder, "HEAD") && t.has(folder, "objects") && t.has(folder, "refs")
	})
}

// gitsName reports whether git has files or folders of this name at the top of a git folder.
func gitsName(name string) bool {
	switch name {
	case "config", "description", "hooks", "info", "modules", "worktrees", "shallow":
		return true
	}
	return partOf(name) != Other
}

func (t *Tree) inGit(dir, name string) Git {
	top, rest, _ := strings.Cut(name, "/")
	switch {
	case top == "modules" && rest != "":
		module := t.moduleName(dir+"/modules", rest)
		return t.inGit(join(join(dir, top), module), strings.TrimPrefix(rest[len(module):], "/"))
	case top == "worktrees" && strings.Contains(rest, "/"):
		_, name, _ = strings.Cut(rest, "/")
		if firstName(name) == "modules" { // a linked worktree has submodules of its own
			return t.inGit(join(dir, top+"/"+firstName(rest)), name)
		}
	}
	return Git{partOf(name), dir, name}
}

// moduleName returns the beginning of rest that names a submodule. Such names can have slashes.
func (t *Tree) moduleName(modules, rest string) string {
	guess := ""
	for end := range len(rest) {
		if rest[end] != '/' {
			continue
		}
		if t.repository(strings.TrimPrefix(modules+"/"+rest[:end], "/")) {
			return rest[:end]
		}
		next := firstName(rest[end+1:])
		if guess == "" && (partOf(next) != Other || next == "modules" || end+1+len(next) == len(rest)) {
			guess = rest[:end]
		}
	}
	if guess == "" {
		return rest
	}
	return guess
}

// MayBeRef is true of every path whose Part is Ref, and of few others.
func MayBeRef(path string) bool { return strings.Contains(path, "ref") }

func partOf(name string) Part {
	top := firstName(name)
	if strings.HasSuffix(name, ".lock") || name == "gc.pid" {
		return Lock
	}
	switch top {
	case "objects", "lfs":
		return Object
	case "refs", "packed-refs", "reftable":
		return Ref
	case "logs":
		return Reflog
	case "HEAD":
		return Head
	case "index", "AUTO_MERGE", "COMMIT_EDITMSG", "SQUASH_MSG", "TAG_EDITMSG", "gc.log", "packed-refs.new",
		"rebase-merge", "rebase-apply", "sequencer":
		return State
	}
	if strings.HasSuffix(top, "_HEAD") || strings.HasPrefix(top, "MERGE_") || strings.HasPrefix(top, "BISECT_") ||
		name == "info/refs" {
		return State
	}
	return Other
}
