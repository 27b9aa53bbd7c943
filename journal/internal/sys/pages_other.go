//go:build !linux

package sys

// ReleasePages does nothing: only a mount's daemon runs for long enough to need it.
func ReleasePages(uintptr, int64) {}
