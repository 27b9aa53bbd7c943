package hook

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/session"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// recordingLimit is when a hook begins no more checkpoints. At its timeout, an agent would run the call unchecked.
const recordingLimit = 10 * time.Second

func (x *exchange) moment(kind agent.Moment) session.Moment {
	m := session.Moment{
		Kind: kind, Agent: x.call.Agent, Session: x.call.Session, Turn: x.session.Turn, Run: os.Getenv("KEEPFS_RUN"),
		Call: x.callKey(), Command: x.label(), Shell: x.runsCommand(), Dir: x.call.Dir,
	}
	m.Reach = session.Reach{Held: x.session.Reach.Held, New: slices.Concat(x.session.Reach.New, x.made)}
	if kind == agent.Prompt {
		m.Prompt = x.call.Prompt
	}
	for _, file := range x.files() { // a tool may write through a link or replace it
		m.Files = append(m.Files, file, proc.Physical(file))
	}
	m.Files = slices.Compact(m.Files)
	return m
}

// pass records a moment other than a call's beginning, and ends the calls that it ends.
func (x *exchange) pass(kind agent.Moment, projects []string) []session.Place {
	m := x.moment(kind)
	defer x.session.Pass(m)
	return x.record(m, projects)
}

// record notes m in each of the projects, and returns those that keep what is destroyed from now on.
func (x *exchange) record(m session.Moment, projects []string) (kept []session.Place) {
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(projects))) { // outer ones first
		mounted := func() bool { _, found := proc.KeepfsMount(dir); return found }
		// A project that has some of the session's moments needs them all.
		inner := !slices.Contains(x.session.Projects, dir) &&
			slices.ContainsFunc(kept, func(outer session.Place) bool { return proc.Within(dir, outer.Dir) && !project.IsOutside(outer.Dir) })
		switch {
		case !x.session.Followed && mounted():
			kept = append(kept, session.Place{Dir: dir})
		case !x.session.Followed, inner && !mounted():
		case time.Since(x.arrived) > recordingLimit && !mounted():
			x.warnOnce("late "+dir, "there was no time for a checkpoint of "+text.Quote(dir)+". The next tool call tries again.")
		default:
			if place, ok := x.recordIn(dir, m); ok {
				kept = append(kept, place)
			}
		}
	}
	return kept
}

func (x *exchange) recordIn(dir string, m session.Moment) (place session.Place, protected bool) {
	recorded, err := project.Record(dir, m)
	if recorded.Pruned != "" {
		x.warnOnce(recorded.Pruned, recorded.Pruned)
	}
	switch {
	case errors.Is(err, project.ErrOtherVersion):
		x.warnOnce("version "+dir, err.Error())
	case err != nil && project.IsOutside(dir):
		if !inRun() { // a sandbox lets no hook write that archive
			x.warnOnce("bare "+dir, fmt.Sprintf("nothing is kept outside projects now: %v", err))
		}
		return place, false
	case err != nil:
		x.warnOnce("bare "+dir, fmt.Sprintf("%s is NOT protected: %v\n"+
			"What is deleted there cannot be brought back, so the guard blocks the losses that it can foresee.", text.Quote(dir), err))
		return place, false
	case recorded.Shortage != "":
		x.warnOnce("room "+dir, recorded.Shortage)
	case recorded.Partial && !project.IsOutside(dir): // there the guard blocks the call
		x.warnOnce("partial "+dir, fmt.Sprintf("not all of %s is protected now. '%s status' says what is missing.", text.Quote(dir), project.KeepfsFor(dir)))
	}
	onlyAgentsFolder := project.IsOutside(dir) && (m.Kind == agent.Start || m.Kind == agent.Stop)
	if !slices.Contains(x.session.Projects, dir) && !onlyAgentsFolder {
		x.session.Projects = append(x.session.Projects, dir)
	}
	return recorded.Place, true
}
