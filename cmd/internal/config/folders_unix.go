//go:build unix

package config

import (
	"os"
	"os/user"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// rootsDataDir returns a data folder that root's rm -rf ~ does not take, as happens in containers.
// It is "" for other users, for root with another home folder, and where it cannot be made.
func rootsDataDir() string {
	const dir = "/var/lib/keepfs"
	if os.Geteuid() != 0 {
		return ""
	}
	root, err := user.LookupId("0")
	ownHome := err == nil && filepath.Clean(root.HomeDir) == under("", "")
	usable := isThere(dir) || unix.Access(filepath.Dir(dir), unix.W_OK) == nil
	if ownHome && usable {
		return dir
	}
	return ""
}
