package daemon

import (
	"fmt"
	"time"

	"github.com/keepfs/keepfs/journal"
)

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
	getEntries = newMethod("entries", func(s *session, q journal.Query) ([]journal.Entry, error) {
		return s.archive.Entries(q)
	})
	getEvents = newMethod("events", func(s *session, q journal.EventQuery) (journal.EventList, error) {
		s.settle()
		return s.archive.Events(q)
	})
	getOverview = newMethod("overview", func(s *session, since time.Time) (journal.Overview, error) {
		return s.archive.Overview(since)
	})
	getPaths = newMethod("paths", func(s *session, a pathsArgument) ([]string, error) {
		return s.archive.Paths(a.Prefix, a.Limit)
	})
	readAt = newMethod("read", func(s *session, a readArgument) ([]byte, error) {
		return s.archive.ReadAt(a.Source, a.Offset, a.Length)
	})
	compare = newMethod("same", func(s *session, pair [2]journal.Source) (bool, error) {
		return s.archive.Same(pair[0], pair[1]), nil
	})
	check = newMethod("check", func(s *session, id uint64) (string, error) {
		return s.archive.Check(id)
	})
	prune = newMethod("prune", func(s *session, p journal.Policy) (journal.PruneReport, error) {
		if err := s.permit("prune", !p.DryRun); err != nil {
			return journal.PruneReport{}, err
		}
		report, err := s.archive.Prune(p)
		if !p.DryRun && report.Versions+report.Records > 0 {
			s.keepAnew()
		}
		return report, err
	})
	pin = newMethod("pin", func(s *session, a pinArgument) (none, error) {
		if err := s.permit("unpin", !a.Pinned); err != nil {
			return false, err
		}
		return false, s.archive.Pin(a.Event, a.Pinned)
	})
	verify = newMethod("verify", func(s *session, repair bool) (journal.VerifyReport, error) {
		if err := s.permit("repair", repair); err != nil {
			return journal.VerifyReport{}, err
		}
		return s.archive.Verify(repair)
	})

	getMarks = newMethod("marks", func(s *session, _ none) ([]journal.Mark, error) {
		return s.archive.Marks()
	})
	getPrompt = newMethod("prompt", func(s *session, m journal.Mark) (uint64, error) {
		return s.archive.CurrentPrompt(m.Agent, m.Session)
	})
	addMark = newMethod("mark", func(s *session, m journal.Mark) (uint64, error) {
		return s.archive.AddMark(m)
	})

	// These need a daemon.
	getInfo        = newMethod("info", (*session).info)
	beginRecovery  = newMethod("begin", (*session).beginRecovery)
	finishRecovery = newMethod("finish", (*session).finishRecovery)
	beginRun       = newMethod("run", (*session).beginRun)
	endRun         = newMethod("end run", (*session).endRun)
	hold           = newMethod("hold", (*session).hold)
	askToLeave     = newMethod("leave", (*session).askToLeave)
	noteMoment     = newMethod("moment", (*session).noteMoment)
)

var methods []handler

// newMethod makes a method, and has the daemon answer it. It is for package-level variables.
func newMethod[Argument, Result any](name string, run func(*session, Argument) (Result, error)) method[Argument, Result] {
	m := method[Argument, Result]{name, run}
	methods = append(methods, m)
	return m
}

func handlers() []handler { return methods }

// permit refuses what would weaken protection to a caller in a sandbox.
func (s *session) permit(what string, weakens bool) error {
	if weakens && s.caller.confined {
		return fmt.Errorf("cannot %s from inside a sandbox: do it from your own shell", what)
	}
	return nil
}
