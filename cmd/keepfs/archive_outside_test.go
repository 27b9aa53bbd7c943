//go:build linux

package main

import "testing"

// A checkpoint starts the archive in the data folder, and a mount goes on using it there.
func TestAMountWorksWithAnArchiveOutside(t *testing.T) {
	t.Parallel()
	for name, dataFolder := range map[string]func(*testing.T) *world{
		"same disk":  func(t *testing.T) *world { return newWorld(t) },
		"other disk": func(t *testing.T) *world { return otherDisk(t, "xfs") },
	} {
		t.Run(name, func(t *testing.T) {
			data := dataFolder(t)
			w := parallelWorld(t)
			w.sh("mkdir ~/.local; ln -s " + data.project + " ~/.local/share")
			w.sh("mkdir data; echo hero > data/day; echo idea > notes; echo old > main; head -c 20M /dev/urandom > large; keepfs checkpoint")
			w.mount()
			at, before := instant(), w.snapshot()
			w.sh("rm -r data; echo oops > notes; echo new > new; mv new main; truncate -s 5 large")
			w.keepfs("restore", "--at", at, ".")
			w.is(before)
			w.unmount()
			w.is(before)
			w.lacks("_archive")
			w.keepfs("verify")
		})
	}
}
