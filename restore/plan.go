package restore

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// Action is what a step does.
type Action string

// The actions.
const (
	Place  Action = "restore" // puts one of the plan's trees at Path
	Remove Action = "remove"
	Move   Action = "move"
	Chmod  Action = "chmod"
	Touch  Action = "touch"
	SetRef Action = "set-ref" // has git change a ref
)

// Step is one change to the project.
type Step struct {
	Action Action
	Path   string
	From   string // of a Move
	journal.Meta
	Tree    int        // of a Place
	Replace bool       // a Place takes another file's name
	Ref     *RefChange // of a SetRef

	holds []string // the databases in a folder that is moved, by their paths today
}

// Plan is the way from today's tree to a goal.
type Plan struct {
	Steps []Step
	Trees [][]journal.Item
	// Conflicts are later work that the steps would displace.
	Conflicts []Problem
	// Problems are what the steps will not bring about.
	Problems []Problem
	// Inexact are the files that a program was writing at the instant asked for.
	Inexact []Inexact
	// Logs keep the lines that the undone events added, since later ones follow.
	Logs []string

	goal    *Goal
	touched map[string]bool // paths that steps change, before or after them, until the plan is finished
	// mayBeRefs are those of them whose names allow it. Which folders are git's may show only afterwards.
	mayBeRefs []string
	// postponed says that a database was left for now, so the same request should be found again.
	postponed bool
	// unopened are the databases that steps change, each as the problem that it would be if it were open.
	unopened []Problem
}

// Inexact is a file that comes back as it was at another instant than the one asked for.
type Inexact struct {
	Path string
	AsOf time.Time
}

// Plan works out the steps to g. It changes nothing.
func (g *Goal) Plan() (*Plan, error) {
	if g.plan != nil {
		return g.plan, nil
	}
	if err := g.completeRepositories(); err != nil {
		return nil, err
	}
	plan := &Plan{goal: g, touched: map[string]bool{}, Problems: slices.Clone(g.problems)}
	p := planner{Goal: g, Plan: plan, disk: g.tree.disk, linked: map[linkKey]linkTarget{}}
	p.run()
	plan.planRefs()
	plan.finish()
	if g.tree.disk.err != nil {
		return nil, g.tree.disk.err
	}
	g.plan = plan
	return plan, nil
}

func (plan *Plan) finish() {
	g := plan.goal
	for _, c := range g.conflicts {
		if c.certain || plan.touched[c.Path] {
			plan.Conflicts = append(plan.Conflicts, c.Problem)
		}
	}
	for path := range plan.touched {
		if class.MayBeRef(path) {
			plan.mayBeRefs = append(plan.mayBeRefs, path)
		}
	}
	plan.touched = nil
	plan.Logs = slices.Compact(slices.Sorted(slices.Values(g.goingOn)))
	plan.Logs = slices.DeleteFunc(plan.Logs, func(log string) bool { return !g.scope.Covers(log) })
	unreadable := g.tree.disk.unreadable
	for _, path := range slices.Sorted(maps.Keys(unreadable)) {
		plan.Problems = append(plan.Problems, Problem{Path: path, Why: "cannot look inside it (" + unreadable[path].Error() + "): once its mode allows that, run this again"})
	}
	for _, list := range []*[]Problem{&plan.Conflicts, &plan.Problems} {
		slices.SortStableFunc(*list, func(a, b Problem) int { return cmp.Compare(a.Path, b.Path) })
		*list = slices.CompactFunc(*list, func(a, b Problem) bool { return a.Path == b.Path && a.Path != "" })
	}
}

// remark notes what is to be said of n, and reports whether its content is known.
func (plan *Plan) remark(path string, n *node) bool {
	switch {
	case n.missing != "":
		plan.Problems = append(plan.Problems, Problem{Path: path, Why: n.missing})
	case n.doubt != "" && !plan.goal.expendable(path):
		plan.Problems = append(plan.Problems, Problem{Path: path, Why: n.doubt})
	case !n.asOf.IsZero():
		plan.Inexact = append(plan.Inexact, Inexact{path, n.asOf})
	}
	return n.missing == ""
}

// Summary counts what a plan does, or did.
type Summary struct {
	Files, Folders int // brought back
	Bytes          int64
	Replaced       int // of Files, those that took another's place
	Removed        int // files and folders
	Moved          int
	Adjusted       int // modes and times
	Refs           int // that git has set
}

// Summary counts what the plan would do.
func (plan *Plan) Summary() Summary {
	var s Summary
	for i := range plan.Steps {
		s.add(plan, &plan.Steps[i], nil)
	}
	return s
}

func (s *Summary) add(plan *Plan, step *Step, failed map[string]string) {
	switch step.Action {
	case Remove:
		s.Removed++
	case Move:
		if !step.Parks() {
			s.Moved++
		}
	case SetRef:
		s.Refs++
	case Chmod, Touch:
		s.Adjusted++
	case Place:
		if step.Replace {
			s.Replaced++
		}
		for _, item := range plan.Trees[step.Tree] {
			if _, left := failed[item.Path]; !left && item.IsDir() {
				s.Folders++
			} else if !left {
				s.Files++
				s.Bytes += item.Size
			}
		}
	}
}
