//go:build !linux

package daemon

import "github.com/keepfs/keepfs/journal"

// session is one command's dealings with an archive, which here is never mounted.
type session struct {
	archive *journal.Archive
	wire    *wire
}

func (*session) confined() bool { return false }
func (*session) settle()        {}
func (*session) keepAnew()      {}
