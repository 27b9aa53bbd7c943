//go:build linux

package sandbox

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// policy says where a command may write. Of the paths that hold a file, the longest decides.
// All exist, and are absolute and without symlinks.
type policy struct {
	Writable []string
	ReadOnly []string // exceptions, each within a writable folder
}

// newPolicy lets a command write the protected and allowed paths, temp folders and tools' state.
func newPolicy(protected, allowed []string) policy {
	home := resolve(config.Home("", ""))
	chosen := slices.Concat(protected, allowed)
	writable := slices.Concat(chosen, resolve("/tmp", "/var/tmp", "/dev/shm"))
	for _, path := range resolve(append(statePaths(), os.TempDir())...) {
		// A variable such as TMPDIR=$HOME must not open up the home folder.
		if !holdsAny(path, home) {
			writable = append(writable, path)
		}
	}

	exceptions := resolve(ownFolders()...)
	for _, dir := range home {
		// A home folder under /tmp is no scratch space.
		if !withinAny(dir, chosen) && !slices.Contains(writable, dir) {
			exceptions = append(exceptions, dir)
		}
	}

	// Paths that change nothing are left out: each would be a mount, which renames cannot cross.
	var p policy
	all := slices.Concat(writable, exceptions)
	slices.Sort(all)
	for _, path := range slices.Compact(all) {
		switch readOnly := slices.Contains(exceptions, path); {
		case readOnly && p.allows(path):
			p.ReadOnly = append(p.ReadOnly, path)
		case !readOnly && (!p.allows(path) || slices.Contains(protected, path)):
			p.Writable = append(p.Writable, path)
		}
	}
	return p
}

// Unprotected lists the existing paths that a sandbox would let the command write, with nothing kept.
func (s Spec) Unprotected() []string {
	return slices.DeleteFunc(newPolicy(s.Run.Folders, s.Allowed).Writable, func(path string) bool {
		return withinAny(path, s.Run.Folders)
	})
}

func (p policy) allows(path string) bool {
	return longestHolder(path, p.Writable) > longestHolder(path, p.ReadOnly)
}

// ownFolders hold what decides how keepfs protects, which no confined command may change.
func ownFolders() []string {
	return []string{filepath.Dir(config.UserFile()), config.StateDir()}
}

// IsSettings reports whether path is keepfs's own settings, which a sandbox never makes writable.
func IsSettings(path string) bool {
	return withinAny(path, resolve(filepath.Dir(config.UserFile())))
}

// resolve returns those absolute paths that exist, without symlinks.
func resolve(paths ...string) []string {
	var found []string
	for _, path := range paths {
		if resolved, err := filepath.EvalSymlinks(path); err == nil && filepath.IsAbs(resolved) {
			found = append(found, resolved)
		}
	}
	return found
}

// longestHolder returns the length of the longest of dirs that holds path, or 0.
func longestHolder(path string, dirs []string) int {
	longest := 0
	for _, dir := range dirs {
		if proc.Within(path, dir) {
			longest = max(longest, len(dir))
		}
	}
	return longest
}

func withinAny(path string, dirs []string) bool {
	return longestHolder(path, dirs) > 0
}

func holdsAny(dir string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return proc.Within(path, dir) })
}
