package project

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/session"
	"github.com/keepfs/keepfs/journal"
)

// Host is a mount's daemon, as one command's calls reach it.
type Host interface {
	Info() Info
	// Confined reports whether the command is in a sandbox.
	Confined() bool
	// Settle brings the archive up to date with the mount's events.
	Settle()
	// KeepAnew has open files kept again at their next write, after their versions have been pruned.
	KeepAnew()
	// BeginRecovery takes over a stage that has been built, unless it fails.
	BeginRecovery(command string, stage *journal.Stage) (event uint64, err error)
	FinishRecovery(journal.Recovered) error
	BeginRun(Lease) error
	EndRun()
	// Hold is as Client's.
	Hold(forGood bool) bool
	// Leave reports whether no run needs a temporary mount, and then promises it to nobody for a moment.
	Leave() bool
	// StopPruning ends the daemon's own prune, which would keep the mount busy.
	StopPruning()
	NoteMoment(session.Moment) error
}

// Info describes a mount's daemon.
type Info struct {
	PID       int
	Since     time.Time
	Temporary bool // it unmounts once no run needs it
	Exclude   []string
}

// Lease is a run's hold on a mount.
type Lease struct {
	Run      journal.Run
	Confined bool
}

// conversation is one command's dealings with an archive.
type conversation struct {
	archive *journal.Archive

	// The rest is set in a daemon.
	host  Host
	wire  *wire
	stage *journal.Stage // of a recovery that has yet to begin
}

// Answer answers a command's calls in a daemon, until the command hangs up.
func Answer(conn io.ReadWriter, archive *journal.Archive, host Host) error {
	s := &conversation{archive: archive, host: host, wire: newWire(conn)}
	for s.answerNext() == nil {
	}
	return s.dropStage()
}

// These need a daemon.
var (
	getInfo        = newMethod("info", func(s *conversation, _ none) (Info, error) { return s.host.Info(), nil })
	beginRecovery  = newMethod("begin", (*conversation).beginRecovery)
	finishRecovery = newMethod("finish", func(s *conversation, done journal.Recovered) (none, error) {
		return false, s.host.FinishRecovery(done)
	})
	beginRun = newMethod("run", func(s *conversation, l Lease) (none, error) { return false, s.host.BeginRun(l) })
	endRun   = newMethod("end run", func(s *conversation, _ none) (none, error) {
		s.host.EndRun()
		return false, nil
	})
	hold       = newMethod("hold", func(s *conversation, forGood bool) (bool, error) { return s.host.Hold(forGood), nil })
	askToLeave = newMethod("leave", func(s *conversation, insist bool) (bool, error) {
		if err := s.permit("unmount", insist); err != nil {
			return false, err
		}
		leave := insist || !s.host.Confined() && s.host.Leave()
		if leave {
			s.host.StopPruning()
		}
		return leave, nil
	})
	noteMoment = newMethod("moment", func(s *conversation, m session.Moment) (none, error) { return false, s.host.NoteMoment(m) })
)

// Hold keeps the mount for a run that is about to begin, or for good. It reports false if the
// mount is already on its way out.
func (c *Client) Hold(forGood bool) (bool, error) { return hold.call(c, forGood) }

// AskToLeave reports whether the caller should unmount: if it insists, or no run needs a temporary mount.
func (c *Client) AskToLeave(insist bool) (bool, error) { return askToLeave.call(c, insist) }

// permit refuses what would weaken protection to a caller in a sandbox.
func (s *conversation) permit(what string, weakens bool) error {
	if weakens && s.host != nil && s.host.Confined() {
		return fmt.Errorf("cannot %s from inside a sandbox: do it from your own shell", what)
	}
	return nil
}

// addToStage takes in part of the next recovery. If it fails, all of that is dropped.
func (s *conversation) addToStage(page itemPage) (err error) {
	if s.stage == nil {
		s.stage, err = s.archive.NewStage(page.Trees)
		return err
	}
	if err := s.stage.Add(page.Trees, page.Continued); err != nil {
		return errors.Join(err, s.dropStage())
	}
	return nil
}

func (s *conversation) dropStage() error {
	stage := s.stage
	if stage == nil {
		return nil
	}
	s.stage = nil
	return stage.Close()
}

func (s *conversation) beginRecovery(command string) (result beginResult, err error) {
	if err := s.addToStage(itemPage{}); err != nil { // so that there is a stage
		return result, err
	}
	result.Troubles, err = s.stage.Build(s.wire.progress)
	if err == nil {
		result.Event, err = s.host.BeginRecovery(command, s.stage)
	}
	if err != nil {
		return result, errors.Join(err, s.dropStage())
	}
	s.stage = nil
	return result, nil
}
