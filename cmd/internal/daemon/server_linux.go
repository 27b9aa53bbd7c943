package daemon

import (
	"log"
	"sync"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/fs"
	"github.com/keepfs/keepfs/journal"
)

// server is the process behind a mount.
type server struct {
	archive    *journal.Archive
	mount      *fs.Mount
	device     string // finds the mount even after a folder above it has been renamed
	callers    *callers
	leases     leases
	heap       heap
	pruner     pruner
	standby    standby
	allowOther bool
	settings   config.User
	log        *log.Logger
	since      time.Time
	ready      chan struct{} // closed once mount is set
	stopping   chan struct{}
	sessions   sync.RWMutex // each holds it shared, so that stopping can wait for them all
}

func (s *server) warn(err error) {
	if err != nil {
		s.log.Print(text.EscapeLines(err.Error()))
	}
}

// beginRun gives the mount to the run under the supervisor pid, until endRun.
func (s *server) beginRun(pid int, run project.Lease) {
	s.leases.take()
	s.callers.setRun(pid, &run)
}

func (s *server) endRun(pid int) {
	s.callers.setRun(pid, nil)
	s.leases.giveBack()
	s.warn(s.keepStandby())
}
