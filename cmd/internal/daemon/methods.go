//go:build linux

package daemon

import (
	"errors"
	"fmt"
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
	recovery *fs.Recovery
}

type (
	pathsArgument struct {
		Prefix string
		Limit  int
	}
	readArgument struct {
		Source journal.Source
		Offset int64
		Length int
	}
	pinArgument struct {
		Event  uint64
		Pinned bool
	}
	beginArgument struct {
		Command string
		Trees   [][]journal.Item
	}
	beginResult struct {
		Event    uint64
		Troubles journal.Troubles
	}
	runArgument struct {
		Run      journal.Run
		Confined bool
	}
)

// Info describes a mount's daemon.
type Info struct {
	PID       int
	Since     time.Time
	Temporary bool // it unmounts once no run needs it
	Runs      int
	Exclude   []string
}

var (
	getEntries = method[journal.Query, []journal.Entry]{"entries", func(s *session, q journal.Query) ([]journal.Entry, error) {
		return s.archive.Entries(q)
	}}
	getEvents = method[journal.EventQuery, journal.EventList]{"events", func(s *session, q journal.EventQuery) (journal.EventList, error) {
		if s.server != nil {
			s.server.warn(s.server.mount.Settle()) // a full disk must not stop a query
		}
		return s.archive.Events(q)
	}}
	getOverview = method[time.Time, journal.Overview]{"overview", func(s *session, since time.Time) (journal.Overview, error) {
		return s.archive.Overview(since)
	}}
	getPaths = method[pathsArgument, []string]{"paths", func(s *session, a pathsArgument) ([]string, error) {
		return s.archive.Paths(a.Prefix, a.Limit)
	}}
	readAt = method[readArgument, []byte]{"read", func(s *session, a readArgument) ([]byte, error) {
		return s.archive.ReadAt(a.Source, a.Offset, a.Length)
	}}
	compare = method[[2]journal.Source, bool]{"same", func(s *session, pair [2]journal.Source) (bool, error) {
		return s.archive.Same(pair[0], pair[1]), nil
	}}
	check = method[uint64, string]{"check", func(s *session, id uint64) (string, error) {
		return s.archive.Check(id)
	}}
	prune = method[journal.Policy, journal.PruneReport]{"prune", func(s *session, p journal.Policy) (journal.PruneReport, error) {
		if err := s.permit("prune", !p.DryRun); err != nil {
			return journal.PruneReport{}, err
		}
		report, err := s.archive.Prune(p)
		if s.server != nil && !p.DryRun && report.Versions+report.Records > 0 {
			s.server.mount.KeepAnew()
		}
		return report, err
	}}
	pin = method[pinArgument, none]{"pin", func(s *session, a pinArgument) (none, error) {
		if err := s.permit("unpin", !a.Pinned); err != nil {
			return false, err
		}
		return false, s.archive.Pin(a.Event, a.Pinned)
	}}
	verify = method[bool, journal.VerifyReport]{"verify", func(s *session, repair bool) (journal.VerifyReport, error) {
		if err := s.permit("repair", repair); err != nil {
			return journal.VerifyReport{}, err
		}
		return s.archive.Verify(repair)
	}}

	getMarks = method[none, []journal.Mark]{"marks", func(s *session, _ none) ([]journal.Mark, error) {
		return s.archive.Marks()
	}}
	addMark = method[journal.Mark, uint64]{"mark", func(s *session, m journal.Mark) (uint64, error) {
		return s.archive.AddMark(m)
	}}

	// These need a daemon.
	getInfo        = method[none, Info]{"info", (*session).info}
	beginRecovery  = method[beginArgument, beginResult]{"begin", (*session).beginRecovery}
	finishRecovery = method[journal.Recovered, none]{"finish", (*session).finishRecovery}
	beginRun       = method[runArgument, none]{"run", (*session).beginRun}
	endRun         = method[none, none]{"end run", (*session).endRun}
	hold           = method[bool, bool]{"hold", (*session).hold}
	askToLeave     = method[bool, bool]{"leave", (*session).askToLeave}
)

func handlers() []handler {
	return []handler{
		getEntries, getEvents, getOverview, getPaths, readAt, compare, check, prune, pin, verify, getMarks, addMark,
		getInfo, beginRecovery, finishRecovery, beginRun, endRun, hold, askToLeave,
	}
}

// permit refuses what would weaken protection to a caller in a sandbox.
func (s *session) permit(what string, weakens bool) error {
	if weakens && s.caller.confined {
		return fmt.Errorf("cannot %s from inside a sandbox: do it from your own shell", what)
	}
	return nil
}

func (s *session) info(none) (Info, error) {
	info := Info{PID: os.Getpid(), Since: s.server.since, Exclude: s.server.settings.Exclude}
	info.Temporary, info.Runs = s.server.leases.state()
	return info, nil
}

func (s *session) beginRecovery(a beginArgument) (result beginResult, err error) {
	if s.recovery != nil {
		return result, errors.New("a recovery has already begun")
	}
	stage, err := s.archive.NewStage(a.Trees)
	if err != nil {
		return result, err
	}
	if result.Troubles, err = stage.Build(s.wire.progress); err == nil {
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
	return false, nil
}

func (s *session) endRun(none) (none, error) {
	if s.leased {
		s.leased = false
		s.server.callers.setRun(s.caller.pid, nil)
		s.server.leases.giveBack()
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
