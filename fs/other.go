//go:build !linux

package fs

import "sync/atomic"

// overlay is never made here. It lets code that may or may not have a Mount compile.
type overlay struct {
	Options
	events     events
	generation atomic.Uint32
}

func (*overlay) closeRecentFolder() {}
