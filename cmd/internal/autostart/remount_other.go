//go:build !linux

package autostart

// Revive does nothing, since only Linux has mounts.
func (m Mount) Revive() (bool, error) { return false, nil }
