//go:build linux

package sandbox

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/run/toolstate"
)

// policy says where a command may write. Of the paths that hold a file, the longest decides.
// All exist, and are absolute and without symlinks.
type policy struct {
	Writable []string
	ReadOnly []string // exceptions, each within a writable folder
}

// newPolicy lets a command write the protected and allowed paths, temp folders and tools' state.
// Of keepfs's own folders it may write only those in own.
func newPolicy(spec Spec, own ...string) policy {
	home := resolve(config.Home("", ""))
	chosen := slices.Concat(spec.Protected, spec.Allowed)
	ssh, sshKeys := sshPaths()
	writable := slices.Concat(chosen, ssh, resolve(own...), resolve("/tmp", "/var/tmp", "/dev/shm"))
	session := resolve(os.Getenv("XDG_RUNTIME_DIR"))
	for _, path := range resolve(slices.Concat(stateFolders(), toolstate.Files(), session, []string{os.TempDir()})...) {
		// A variable such as TMPDIR=$HOME must not open up the home folder.
		if !holdsAny(path, home) {
			writable = append(writable, path)
		}
	}

	exceptions := slices.DeleteFunc(ownFolders(), func(dir string) bool { return slices.Contains(own, dir) })
	exceptions = resolve(slices.Concat(exceptions, spec.Archives)...)
	for _, path := range slices.Concat(sshKeys, gpgKeys(), mountsIn(session)) {
		if !proc.WithinAny(path, spec.Allowed) && !proc.WithinAny(path, spec.Mounted) {
			exceptions = append(exceptions, path)
		}
	}
	for _, dir := range spec.Mounted {
		// Nor is the rest of a mount there, when only one repository in it is the run's.
		if !proc.WithinAny(dir, chosen) {
			exceptions = append(exceptions, dir)
		}
	}
	for _, dir := range home {
		// A home folder under /tmp is no scratch space.
		if !proc.WithinAny(dir, chosen) && !slices.Contains(writable, dir) {
			exceptions = append(exceptions, dir)
		}
	}

	// Paths that change nothing are left out: each would be a mount, which renames cannot cross.
	// But a mount cannot be removed either.
	irremovable := slices.Concat(spec.Protected, resolve(toolstate.KnownHosts()))
	var p policy
	all := slices.Concat(writable, exceptions)
	slices.Sort(all)
	for _, path := range slices.Compact(all) {
		switch readOnly := slices.Contains(exceptions, path); {
		case readOnly && p.allows(path):
			p.ReadOnly = append(p.ReadOnly, path)
		case !readOnly && (!p.allows(path) || slices.Contains(irremovable, path)):
			p.Writable = append(p.Writable, path)
		}
	}
	return p
}

// Unprotected lists the existing paths that a sandbox would let the command write, with nothing kept.
func (s Spec) Unprotected() []string {
	return slices.DeleteFunc(newPolicy(s).Writable, func(path string) bool {
		return proc.WithinAny(path, s.Protected)
	})
}

func (p policy) allows(path string) bool {
	return longestHolder(path, p.Writable) > longestHolder(path, p.ReadOnly)
}

// ownFolders hold what decides how keepfs protects, and what it has kept, which no confined command may change.
func ownFolders() []string {
	return []string{filepath.Dir(config.UserFile()), config.StateDir(), config.DataDir()}
}

func stateFolders() []string {
	return slices.Concat(toolstate.Folders(), toolstate.Caches(), []string{filepath.Join(config.StateDir(), "guard")})
}

func gpgKeys() []string { return slices.DeleteFunc(resolve(toolstate.GnuPGKeys()), isEmpty) }

// mountsIn returns the disks that are mounted in dirs, as a desktop mounts network shares in the session's folder.
func mountsIn(dirs []string) (found []string) {
	for _, mount := range proc.Mounts() {
		if proc.WithinAny(filepath.Dir(mount.Dir), dirs) && !mount.Keepfs() {
			found = append(found, mount.Dir)
		}
	}
	return resolve(found...)
}

func isEmpty(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return len(entries) == 0
}

// IsSettings reports whether path is keepfs's own settings, which a sandbox never makes writable.
func IsSettings(path string) bool {
	return proc.WithinAny(path, resolve(filepath.Dir(config.UserFile())))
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

func holdsAny(dir string, paths []string) bool {
	return slices.ContainsFunc(paths, func(path string) bool { return proc.Within(path, dir) })
}
