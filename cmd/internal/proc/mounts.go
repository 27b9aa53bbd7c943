// Package proc reads what the kernel tells about mounts and processes. Only Linux tells:
// elsewhere there seem to be none.
package proc

import (
	"slices"
)

// Mount is one mounted filesystem.
type Mount struct {
	ID      int
	Parent  int
	Device  string // major:minor
	Root    string // the folder of the filesystem that is mounted
	Dir     string // where it is mounted
	Type    string
	Options []string
}

// Keepfs reports whether m is a project under keepfs, alive or dead.
func (m Mount) Keepfs() bool { return m.Type == "fuse.keepfs" }

// Mounts is ReadMounts for hints and warnings, which can do without an answer.
func Mounts() []Mount {
	mounts, _ := ReadMounts()
	return mounts
}

// KeepfsMount returns the keepfs mount that holds path, which is absolute and without symlinks.
func KeepfsMount(path string) (Mount, bool) {
	for _, mount := range slices.Backward(Mounts()) {
		// A sandbox may bind a subfolder over itself: that is not the project's root.
		if mount.Keepfs() && mount.Root == "/" && Within(path, mount.Dir) {
			return mount, true
		}
	}
	return Mount{}, false
}
