// Package proc reads what the kernel tells about mounts and processes. Only Linux tells:
// elsewhere there seem to be none.
package proc

import (
	"slices"
)

// Mount is one mounted filesystem.
type Mount struct {
	ID     int
	Parent int
	Device string // major:minor
	Root   string // the folder of the filesystem that is mounted
	Dir    string // where it is mounted
	Type   string
	// AllowOther is whether a FUSE mount lets other users in.
	AllowOther bool
}

// Keepfs reports whether m is a project under keepfs, alive or dead.
func (m Mount) Keepfs() bool { return m.Type == "fuse.keepfs" }

// IsProject is Keepfs, except for a subfolder that a sandbox has bound over itself.
func (m Mount) IsProject() bool { return m.Keepfs() && m.Root == "/" }

// IsDisk passes over the mounts that only stand in for a disk, or lie over one.
func (m Mount) IsDisk() bool { return !m.Keepfs() && m.Type != "autofs" }

// Table is a list of mounts, oldest first. Its methods take absolute paths without symlinks.
type Table []Mount

// Mounts is ReadMounts for hints and warnings, which can do without an answer.
func Mounts() Table {
	mounts, _ := ReadMounts()
	return mounts
}

// KeepfsMount returns the keepfs mount that holds path now.
func KeepfsMount(path string) (Mount, bool) { return Mounts().Keepfs(path) }

// Keepfs returns the keepfs mount that holds path.
func (t Table) Keepfs(path string) (Mount, bool) {
	for _, mount := range slices.Backward(t) {
		if mount.IsProject() && Within(path, mount.Dir) {
			return mount, true
		}
	}
	return Mount{}, false
}

// Disk returns the mount of the disk that holds path.
func (t Table) Disk(path string) (disk Mount) {
	for _, mount := range t {
		if mount.IsDisk() && Within(path, mount.Dir) && len(mount.Dir) >= len(disk.Dir) {
			disk = mount
		}
	}
	return disk
}
