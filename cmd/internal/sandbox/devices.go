//go:build linux

package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
)

// devices sorts the entries of /dev into disks, which hold every file and so stay out of reach,
// and the rest: terminals, GPUs and the like, which work as usual.
func devices() (disks, others []string) {
	entries, _ := os.ReadDir("/dev")
	for _, entry := range entries {
		path := filepath.Join("/dev", entry.Name())
		switch {
		case entry.Type() == fs.ModeDevice:
			disks = append(disks, path)
		case entry.Type()&fs.ModeCharDevice != 0, entry.IsDir() && entry.Name() != "shm" && entry.Name() != "mapper":
			others = append(others, path)
		}
	}
	return disks, others
}
