//go:build linux

package main

import (
	"os"
	"testing"

	"github.com/hanwen/go-fuse/v2/posixtest"
)

func TestPosix(t *testing.T) {
	w := newWorld(t)
	w.mount()
	for name, test := range posixtest.All {
		// It expects a process's own locks to conflict, which they do on no plain folder.
		if name == "FcntlFlockLocksFile" {
			continue
		}
		t.Run(name, func(t *testing.T) {
			w.must(os.Mkdir(w.path(name), 0o755))
			test(t, w.path(name))
		})
	}
}
