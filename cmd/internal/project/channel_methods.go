package project

import (
	"time"

	"github.com/keepfs/keepfs/fs/checkpoint"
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
	beginResult struct {
		Event    uint64
		Troubles journal.Troubles
	}
)

var (
	getEvents = newMethod("events", func(s *conversation, q journal.EventQuery) (journal.EventList, error) {
		if s.host != nil {
			s.host.Settle()
		}
		return s.archive.Events(q)
	})
	getOverview = newMethod("overview", func(s *conversation, since time.Time) (journal.Overview, error) {
		return s.archive.Overview(since)
	})
	getPaths = newMethod("paths", func(s *conversation, a pathsArgument) ([]string, error) {
		return s.archive.Paths(a.Prefix, a.Limit)
	})
	readAt = newMethod("read", func(s *conversation, a readArgument) ([]byte, error) {
		return s.archive.ReadAt(a.Source, a.Offset, a.Length)
	})
	readMany = newMethod("read many", func(s *conversation, sources []journal.Source) ([][]byte, error) {
		contents := make([][]byte, len(sources))
		for i, source := range sources {
			contents[i], _ = s.archive.ReadAt(source, 0, int(source.Size)) // the caller sees that it is short
		}
		return contents, nil
	})
	compare = newMethod("same", func(s *conversation, pair [2]journal.Source) (bool, error) {
		return s.archive.Same(pair[0], pair[1]), nil
	})
	check = newMethod("check", func(s *conversation, id uint64) (string, error) {
		return s.archive.Check(id)
	})
	prune = newMethod("prune", func(s *conversation, p journal.Policy) (journal.PruneReport, error) {
		if err := s.permit("prune", !p.DryRun); err != nil {
			return journal.PruneReport{}, err
		}
		report, err := s.archive.Prune(p)
		if s.host != nil && !p.DryRun && report.Versions+report.Records > 0 {
			s.host.KeepAnew()
		}
		return report, err
	})
	pin = newMethod("pin", func(s *conversation, a pinArgument) (none, error) {
		if err := s.permit("unpin", !a.Pinned); err != nil {
			return false, err
		}
		return false, s.archive.Pin(a.Event, a.Pinned)
	})
	dismiss = newMethod("dismiss", func(s *conversation, entries []uint64) (none, error) {
		if err := s.permit("dismiss a loss", true); err != nil {
			return false, err
		}
		return false, s.archive.Dismiss(entries)
	})
	verify = newMethod("verify", func(s *conversation, repair bool) (journal.VerifyReport, error) {
		if err := s.permit("repair", repair); err != nil {
			return journal.VerifyReport{}, err
		}
		report, err := s.archive.Verify(repair)
		if err != nil {
			return report, err
		}
		err = checkpoint.Verify(s.archive, &report)
		return report, err
	})

	getMarks = newMethod("marks", func(s *conversation, _ none) ([]journal.Mark, error) {
		return s.archive.Marks()
	})
	getPrompt = newMethod("prompt", func(s *conversation, m journal.Mark) (uint64, error) {
		return s.archive.CurrentPrompt(m)
	})
	addMark = newMethod("mark", func(s *conversation, m journal.Mark) (uint64, error) {
		return s.archive.AddMark(m)
	})
)

// methods has what answers a call, by its name.
var methods = map[string]func(*conversation) error{}

// newMethod makes a method, and has the daemon answer it. It is for package-level variables.
func newMethod[Argument, Result any](name string, run func(*conversation, Argument) (Result, error)) method[Argument, Result] {
	m := method[Argument, Result]{name, run}
	methods[name] = m.answer
	return m
}

// ReadMany returns the content of each of some small files in one call. One that cannot be read is short.
func (c *Client) ReadMany(sources []journal.Source) ([][]byte, error) {
	return readMany.call(c, sources)
}
