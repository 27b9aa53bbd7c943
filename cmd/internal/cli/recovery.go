package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/history/describe"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
	"github.com/keepfs/keepfs/restore"
)

// recoveryOptions are the flags of every command that brings files back.
type recoveryOptions struct {
	dryRun, json bool
	to           string
}

func (o *recoveryOptions) addTo(command *cobra.Command) {
	command.Flags().BoolVar(&o.dryRun, "dry-run", false, "list what would change, and change nothing")
	command.Flags().BoolVar(&o.json, "json", false, "print one JSON object a line")
}

// recovery is one command's work on one project.
type recovery struct {
	*app
	*recoveryOptions
	client *project.Client
}

// maxProblemsTold bounds a list of paths that are not as asked.
const maxProblemsTold = 20

// maxRefsTold keeps a repository's tags from scrolling the result away.
const maxRefsTold = 8

// out returns where words go: not among JSON.
func (r recovery) out() io.Writer {
	if r.json {
		return r.stderr
	}
	return r.stdout
}

func (r recovery) sayf(format string, args ...any) { fmt.Fprintf(r.out(), format+"\n", args...) }

func (r recovery) keepfs() string { return project.KeepfsFor(r.client.Dir) }

// carryOut plans and applies goal, or exports it with --to, and says what it did.
func (r recovery) carryOut(goal *restore.Goal) error {
	makePlan := goal.Plan
	if r.to != "" {
		makePlan = goal.Copy
	}
	plan, err := makePlan()
	if err != nil {
		return err
	}
	result := &restore.Result{Summary: plan.Summary(), Problems: plan.Problems}
	writers := r.client.Writers(plan)
	if r.dryRun && !r.json {
		for _, line := range describe.Steps(plan) {
			r.sayf("  %s", line)
		}
	} else if !r.dryRun {
		result, err = r.apply(plan)
		if err != nil {
			return err
		}
	}
	if r.json {
		if err := r.writeSteps(plan, result.Problems); err != nil {
			return err
		}
	}
	r.sayResult(plan, result, len(goal.LeftOut)+len(plan.Logs) == 0)
	for _, note := range describe.Notes(goal, plan) {
		r.sayf("%s", note)
	}
	if len(writers) > 0 {
		r.sayf("Restart %s: it has a deleted or displaced file open, and what it writes there from now on is lost.", writers)
	}
	if len(result.Problems) == 0 {
		return nil
	}
	message := r.shortfall(result) + ":\n" + r.tellProblems(result.Problems)
	if slices.ContainsFunc(result.Problems, wasForbidden) {
		message += r.outsideAdvice()
	}
	return &exitError{exitPartial, message}
}

// shortfall says what a recovery with problems has left undone.
func (r recovery) shortfall(result *restore.Result) string {
	paths := problemPaths(result.Problems)
	delete(paths, "")
	if len(paths) == 0 {
		return "some files may be missing, because the history has a hole"
	}
	return text.Count(len(paths), "path") + " cannot be brought back exactly"
}

func (r recovery) apply(plan *restore.Plan) (*restore.Result, error) {
	show, wipe := r.progress("Restoring")
	defer wipe()
	if r.to == "" {
		return plan.Apply(text.Words(append([]string{"keepfs"}, r.args...)), show)
	}
	return plan.Export(r.to, show)
}

func (r recovery) sayResult(plan *restore.Plan, result *restore.Result, whole bool) {
	summary := describe.Summary(result.Summary, r.dryRun)
	switch {
	case summary == "" && len(result.Problems) == 0 && whole:
		r.sayf("Nothing to do: it is all as it was.")
	case summary == "":
		r.sayf("Nothing was changed.")
	case r.to != "":
		r.sayf("%s under %s.", summary, text.Quote(r.to))
	default:
		r.sayf("%s", strings.TrimSuffix(summary+": "+text.Some(r.rooted(changedNames(plan, result.Problems)), 4), ": "))
	}
	if displaced := displacedNames(plan, result.Problems); len(displaced) > 0 && !r.dryRun {
		r.sayf("What was there before is kept: %s", text.Some(r.rooted(displaced), maxProblemsTold/2))
	}
	for i, branch := range result.Branches {
		if left := len(result.Branches) - i; i == maxRefsTold && left > 1 {
			r.sayf("The recovery also set %d more branches, tags or stashes.", left)
			break
		}
		r.sayf("%s", describe.Branch(branch))
	}
	if result.Event == 0 {
		return
	}
	r.recovered = append(r.recovered, r.client.Dir)
	r.sayf("To take this back: %s undo %d", r.keepfs(), result.Event)
	adviseShell(r.out())
}

// adviseShell says, after a recovery, if the user's shell needs a `cd .`.
func adviseShell(out io.Writer) {
	if here, _ := os.Readlink("/proc/self/cwd"); strings.HasSuffix(here, " (deleted)") {
		fmt.Fprintln(out, "This shell is still in the deleted folder: type 'cd .' to enter the restored one.")
	}
}

func problemPaths(problems []restore.Problem) map[string]bool {
	paths := map[string]bool{}
	for _, problem := range problems {
		paths[problem.Path] = true
	}
	return paths
}

func changedNames(plan *restore.Plan, problems []restore.Problem) []string {
	failed := problemPaths(problems)
	const many = 4
	names, tops := []string{}, []string{}
	for _, step := range plan.Steps {
		if step.Parks() || failed[step.Path] {
			continue
		}
		name := text.Escape(step.Path)
		if step.IsDir() {
			name += "/"
		}
		if len(names) <= many && !slices.Contains(names, name) {
			names = append(names, name)
		}
		if top := strings.SplitAfterN(name, "/", 2)[0]; len(tops) == 0 || tops[len(tops)-1] != top {
			tops = append(tops, top)
		}
	}
	if len(names) > many {
		slices.Sort(tops)
		return slices.Compact(tops)
	}
	return names
}

// displacedNames returns the files outside git's folders whose place a plan gives to a kept version.
func displacedNames(plan *restore.Plan, problems []restore.Problem) (names []string) {
	failed, classes := problemPaths(problems), class.Tree{}
	for _, step := range plan.Steps {
		if step.Replace && !failed[step.Path] && classes.Git(step.Path).Part == class.None {
			names = append(names, text.Escape(step.Path))
		}
	}
	return names
}

func (r recovery) tellProblems(problems []restore.Problem) string {
	return listProblems(problems, func(problem restore.Problem) string {
		problem.Why = project.Aim(problem.Why, r.client.Dir)
		line := describe.Problem(problem)
		if problem.Entry != 0 {
			line += fmt.Sprintf(". To put the kept version there: %s restore --id %d", r.keepfs(), problem.Entry)
		}
		if problem.Copy != 0 {
			line += fmt.Sprintf(". For a copy of that version: %s restore --id %d --to DIR", r.keepfs(), problem.Copy)
		}
		return line
	})
}

// writeSteps prints an object for each file changed: the entry that it came from, if any, with an action.
func (r recovery) writeSteps(plan *restore.Plan, problems []restore.Problem) error {
	first := ^uint64(0)
	for _, tree := range plan.Trees {
		for _, item := range tree {
			if item.Source.Entry != 0 {
				first = min(first, item.Source.Entry)
			}
		}
	}
	entries, err := r.client.Entries(journal.Query{First: first})
	if err != nil {
		return err
	}
	events, err := r.client.EventsOf(entries)
	failed := problemPaths(problems)
	for _, step := range plan.Steps {
		items := []journal.Item{{Path: step.Path, Meta: step.Meta}}
		if step.Action == restore.Place {
			items = plan.Trees[step.Tree]
		}
		for _, item := range items {
			object := entryJSON{From: step.From, Type: item.Type(), Size: item.Size}
			if i, ok := slices.BinarySearchFunc(entries, item.Source.Entry, func(e journal.Entry, id uint64) int { return int(e.ID) - int(id) }); ok {
				object = entryAsJSON(&entries[i], events[entries[i].Event])
			}
			object.Action, object.pathJSON = step.Action, pathAsJSON(item.Path)
			if !failed[item.Path] {
				writeJSON(r.stdout, object)
			}
		}
	}
	return err
}
