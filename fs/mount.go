//go:build linux

package fs

import (
	"io"
	"log"
	"os"

	"github.com/keepfs/keepfs/journal"
)

// Options say how to mount.
type Options struct {
	// Callers says who makes each change. Required.
	Callers Callers
	// Control serves a command that has called Dial from thread tid. Required.
	Control func(conn io.ReadWriteCloser, tid uint32)
	// Log gets errors that no caller can be told of. Required.
	Log *log.Logger
	// Exclude lists patterns, as for journal.Matches, of files that are really destroyed.
	Exclude []string
	// MaxCopy is the size above which a write in place goes ahead unkept, unless the disk has reflinks.
	MaxCopy int64
	// AllowOther lets other users in, with their own permissions.
	AllowOther bool
	// TakeOver, if set, is what Mount.HandOver gave a process that has died. Its mount is served, and none is made.
	TakeOver []*os.File
}

// Mount is a project mounted over itself.
type Mount struct{ overlay *overlay }

// Recovery is a command that is bringing files back. They are copied beneath the mount, for
// speed, and the command renames them into place through it, so that file watchers are told.
type Recovery struct {
	Event uint64
	Stage *journal.Stage
}

// Settle records how long each event has gone on, and forgets those that have ended. Call it
// every second, and before reading the archive.
func (m *Mount) Settle() error {
	m.overlay.recent.keep(nil)
	return m.EndEvents(func(Group, uint64) bool { return false })
}

// EndEvents is Settle, and also ends the events that ends picks by their group or number: their
// commands' next changes begin new ones.
func (m *Mount) EndEvents(ends func(Group, uint64) bool) error { return m.overlay.events.settle(ends) }

// KeepAnew makes commands keep each file again before they next change it, whatever their
// rations. Call it after a prune.
func (m *Mount) KeepAnew() { m.overlay.generation.Add(1) }
