// Package inuse finds out whether other programs have a file open. It takes no lock, so they cannot tell.
package inuse

import (
	"fmt"
	"os"
)

// By reports whether another program has one of files open, and names one if it can.
func By(files []*os.File) (program string, open bool) {
	if len(files) == 0 {
		return "", false
	}
	pid, name, open := find(files)
	if name == "" {
		return "", open
	}
	return fmt.Sprintf("%s (pid %d)", name, pid), true
}
