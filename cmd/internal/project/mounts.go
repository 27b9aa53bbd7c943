package project

import (
	"fmt"
	"slices"

	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// FindMount returns the keepfs mount on dir. It fails with ErrNotMounted only if there is none.
func FindMount(dir string) (proc.Mount, error) {
	mounts, err := proc.ReadMounts()
	if err != nil {
		return proc.Mount{}, fmt.Errorf("list the mounts: %w", err)
	}
	for _, mount := range slices.Backward(mounts) {
		if isProjectMount(mount) && mount.Dir == dir {
			return mount, nil
		}
	}
	return proc.Mount{}, ErrNotMounted
}

// MountOf is FindMount for callers that may take an error for no mount.
func MountOf(dir string) (proc.Mount, bool) {
	mount, err := FindMount(dir)
	return mount, err == nil
}

// isProjectMount is false for a subfolder that a sandbox has bound over itself.
func isProjectMount(mount proc.Mount) bool { return mount.Keepfs() && mount.Root == "/" }
