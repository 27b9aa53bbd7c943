package describe

import (
	"fmt"
	"strings"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
)

// Summary says what a recovery did or, with would, is going to do. It is "" if that is nothing.
func Summary(s restore.Summary, would bool) string {
	var parts []string
	add := func(did, do, what string) {
		if would {
			did = do
		}
		parts = append(parts, did+" "+what)
	}
	var back []string
	if s.Files > 0 {
		back = append(back, fmt.Sprintf("%s (%s)", text.Count(s.Files, "file"), text.Size(s.Bytes)))
	}
	if s.Folders > 0 {
		back = append(back, text.Count(s.Folders, "folder"))
	}
	if len(back) > 0 {
		add("restored", "restore", strings.Join(back, " and "))
	}
	if s.Moved > 0 {
		add("moved back", "move back", text.Count(s.Moved, "path"))
	}
	if s.Adjusted > 0 {
		add("reset", "reset", "the mode or time of "+text.Count(s.Adjusted, "path"))
	}
	if s.Refs > 0 {
		add("set", "set", text.Count(s.Refs, "git ref"))
	}
	if n := s.Removed + s.Replaced; n > 0 {
		add("moved", "move", text.Count(n, "newer path")+" to the archive")
	}
	if len(parts) == 0 {
		return ""
	}
	sentence := strings.Join(parts, ", ")
	if would {
		return "Would " + sentence
	}
	return strings.ToUpper(sentence[:1]) + sentence[1:]
}

// Steps returns a line for each file that a plan changes.
func Steps(plan *restore.Plan) []string {
	var lines []string
	line := func(action restore.Action, path string, folder bool) {
		path = text.Escape(path)
		if folder {
			path += "/"
		}
		lines = append(lines, fmt.Sprintf("%-8s%s", action, path))
	}
	for _, step := range plan.Steps {
		switch step.Action {
		case restore.Place:
			for _, item := range plan.Trees[step.Tree] {
				line(step.Action, item.Path, item.IsDir())
			}
		case restore.Move:
			line(step.Action, step.From+" -> "+step.Path, step.IsDir())
		default:
			line(step.Action, step.Path, step.IsDir())
		}
	}
	return lines
}

// Problem returns a line on a path that a recovery could not bring back exactly.
func Problem(problem restore.Problem) string {
	if problem.Path == "" {
		return text.Escape(problem.Why)
	}
	return text.Escape(problem.Path + ": " + problem.Why)
}

// Notes returns what the user should know of a goal's exactness, a sentence each.
func Notes(goal *restore.Goal, plan *restore.Plan) []string {
	notes, now := Gaps(goal.Gaps), time.Now()
	if len(goal.LeftOut) > 0 {
		notes = append(notes, "Generated, and not kept whole by checkpoints: "+text.Escape(text.Some(goal.LeftOut, 5))+". Install or build that again.")
	}
	if len(plan.Logs) > 0 {
		notes = append(notes, "Logs that have grown since are left as they are: "+text.Escape(text.Some(plan.Logs, 5)))
	}
	if len(goal.AsOf) > 0 && plan.Summary().Files > 0 {
		notes = append(notes, AsOf(goal.AsOf...))
	}
	for i, file := range plan.Inexact {
		if i == 10 {
			notes = append(notes, "The same goes for "+text.Count(len(plan.Inexact)-i, "more file")+".")
			break
		}
		notes = append(notes, fmt.Sprintf("%s was being written at that instant: it is given as of %s.",
			text.Escape(file.Path), text.When(file.AsOf, now)))
	}
	return notes
}

// AsOf says which checkpoints, oldest first, versions are of.
func AsOf(checkpoints ...restore.AsOf) string { return asOf("This", checkpoints) }

// KeptAsOf is AsOf for versions that are still in the archive.
func KeptAsOf(checkpoints ...restore.AsOf) string { return asOf("What is kept", checkpoints) }

func asOf(subject string, checkpoints []restore.AsOf) string {
	first, last := checkpointName(checkpoints[0]), checkpointName(checkpoints[len(checkpoints)-1])
	if first == last {
		return subject + " is as of " + first + ", and lacks whatever was written after that."
	}
	return "Each file is as of a checkpoint, from " + first + " to " + last + ", and lacks whatever was written to it after that."
}

func checkpointName(c restore.AsOf) string {
	switch {
	case c.Time.IsZero():
		return "the last checkpoint before " + text.When(c.Next, time.Now())
	case c.Name != "":
		return "the checkpoint " + text.Quote(c.Name) + " (" + text.When(c.Time, time.Now()) + ")"
	}
	return "the checkpoint at " + text.When(c.Time, time.Now())
}

// Gaps says when a project was not watched, a sentence each.
func Gaps(gaps []journal.Gap) []string {
	var notes []string
	now := time.Now()
	for i, gap := range gaps {
		const few = 3
		when := "from " + text.When(gap.From, now) + " to " + text.When(gap.To, now)
		switch {
		case i == few:
			when = "for " + text.Count(len(gaps)-few, "more period")
		case i > few:
			continue
		case gap == journal.Gap{}:
			when = "at all"
		case gap.From.IsZero():
			when = "before " + text.When(gap.To, now)
		case gap.To.IsZero():
			when = "since " + text.When(gap.From, now)
		}
		notes = append(notes, "The project was not protected "+when+": what was deleted or changed then was not kept.")
	}
	return notes
}

// Branch says how a recovery has moved a git branch.
func Branch(branch restore.RefChange) string {
	name := "Branch " + text.Escape(strings.TrimPrefix(branch.Name, "refs/heads/"))
	if tag, ok := strings.CutPrefix(branch.Name, "refs/tags/"); ok {
		name = "Tag " + text.Escape(tag)
	} else if branch.Name == restore.Stash {
		name = "A stash"
	}
	if branch.Repository != ".git" && branch.Repository != "" {
		name += " of " + text.Escape(branch.Repository)
	}
	from, to := text.Escape(branch.From[:min(len(branch.From), 10)]), text.Escape(branch.To[:min(len(branch.To), 10)])
	switch {
	case from == "":
		return fmt.Sprintf("%s is back, at %s.", name, to)
	case to == "":
		return fmt.Sprintf("%s is gone; it was at %s.", name, from)
	}
	return fmt.Sprintf("%s moved from %s to %s.", name, from, to)
}
