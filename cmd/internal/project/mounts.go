package project

import (
	"errors"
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
		if mount.IsProject() && mount.Dir == dir {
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

// IsDead reports whether dir has a mount whose daemon is gone.
func IsDead(dir string) (bool, error) {
	err := With(Dial, dir, func(*Client) error { return nil })
	if _, dead := errors.AsType[*DeadError](err); dead || errors.Is(err, ErrNotMounted) {
		return dead, nil
	}
	return false, err
}
