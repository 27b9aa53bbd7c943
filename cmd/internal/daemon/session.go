package daemon

import (
	"errors"
	"os"
	"slices"
	"time"

	"github.com/keepfs/keepfs/fs"
	"github.com/keepfs/keepfs/journal"
)

// session is one command's dealings with an archive.
type session struct {
	archive *journal.Archive

	// The rest is set in a daemon.
	server   *server
	wire     *wire
	caller   caller
	leased   bool
	stage    *journal.Stage // of a recovery that has yet to begin
	recovery *fs.Recovery
}

// settle brings the archive up to date with the mount's events. A full disk must not stop a query.
func (s *session) settle() {
	if s.server != nil {
		s.server.warn(s.server.mount.Settle())
	}
}

func (s *session) keepAnew() {
	if s.server != nil {
		s.server.mount.KeepAnew()
	}
}

func (s *session) info(none) (Info, error) {
	info := Info{PID: os.Getpid(), Since: s.server.since, Exclude: s.server.settings.Exclude}
	info.Temporary, info.Runs = s.server.leases.state()
	return info, nil
}

// addToStage takes in part of the next recovery. If it fails, all of that is dropped.
func (s *session) addToStage(page itemPage) (err error) {
	switch {
	case s.recovery != nil:
		return errors.New("a recovery has already begun")
	case s.stage == nil:
		s.stage, err = s.archive.NewStage(page.Trees)
		return err
	}
	if err := s.stage.Add(page.Trees, page.Continued); err != nil {
		return errors.Join(err, s.dropStage())
	}
	return nil
}

func (s *session) dropStage() error {
	stage := s.stage
	if stage == nil {
		return nil
	}
	s.stage = nil
	return stage.Close()
}

func (s *session) beginRecovery(a beginArgument) (result beginResult, err error) {
	if err := s.addToStage(itemPage{Trees: a.Trees}); err != nil {
		return result, err
	}
	stage := s.stage
	s.stage = nil
	result.Troubles, err = stage.Build(s.wire.progress)
	if err == nil {
		// What a command does after the recovery must not join the event that is being recovered.
		s.server.warn(s.server.mount.EndEvents(func(group fs.Group, event uint64) bool {
			return group.ID == s.caller.group || stage.DrawsOn(event)
		}))
		event := s.server.callers.Command(uint32(s.caller.pid))
		result.Event, err = s.archive.BeginEvent(journal.Event{
			Time: time.Now(), Command: a.Command, Starter: event.Starter, Run: s.caller.run, Recovery: true,
		})
	}
	if err != nil {
		return result, errors.Join(err, stage.Close())
	}
	s.recovery = &fs.Recovery{Event: result.Event, Stage: stage}
	s.server.callers.setRecovery(s.caller.pid, s.recovery)
	s.server.callers.renewCalls()
	return result, nil
}

func (s *session) finishRecovery(a journal.Recovered) (none, error) {
	recovery := s.recovery
	if recovery == nil {
		return false, nil
	}
	s.recovery = nil
	s.server.callers.setRecovery(s.caller.pid, nil)
	s.server.warn(s.server.mount.EndEvents(func(_ fs.Group, event uint64) bool {
		return slices.Contains(a.Undone, event) || slices.Contains(a.Undeleted, event)
	}))
	return false, errors.Join(recovery.Stage.Close(), s.archive.MarkRecovered(recovery.Event, a))
}

func (s *session) beginRun(a runArgument) (none, error) {
	if s.leased {
		return false, errors.New("a run has already begun")
	}
	if err := s.archive.BeginRun(a.Run); err != nil {
		return false, err
	}
	s.leased = true
	s.server.leases.take()
	s.server.callers.setRun(s.caller.pid, &activeRun{a.Run.ID, a.Confined})
	s.server.noteRun(s.caller.pid, &a)
	return false, nil
}

func (s *session) endRun(none) (none, error) {
	if s.leased {
		s.leased = false
		s.server.callers.setRun(s.caller.pid, nil)
		s.server.leases.giveBack()
		s.server.noteRun(s.caller.pid, nil)
	}
	return false, nil
}

// hold keeps the mount for a run that is about to begin, or for good. It reports false if the
// mount is already on its way out.
func (s *session) hold(forGood bool) (bool, error) { return s.server.leases.hold(forGood), nil }

// askToLeave reports whether the caller should unmount: if it insists, or no run needs a temporary mount.
func (s *session) askToLeave(insist bool) (bool, error) {
	if err := s.permit("unmount", insist); err != nil {
		return false, err
	}
	return insist || !s.caller.confined && s.server.leases.leave(), nil
}
