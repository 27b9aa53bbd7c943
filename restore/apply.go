package restore

import (
	"errors"
	"maps"
	"path"
	"slices"
	"syscall"

	"github.com/keepfs/keepfs/journal"
)

// Result is what a recovery did.
type Result struct {
	Event uint64 // the recovery's own, or 0 if there was nothing to do
	Summary
	Problems []Problem // the plan's, and the steps that failed
	Branches []RefChange
}

// Progress is told now and then how much of the work is done.
type Progress func(done, total int)

// Apply takes the plan's steps as one event, recorded under command. A step that fails is a
// problem, and the others go ahead.
func (plan *Plan) Apply(command string, progress Progress) (*Result, error) {
	g, p := plan.goal, plan.goal.project
	result := &Result{Problems: slices.Clone(plan.Problems)}
	if len(plan.Steps) == 0 && (len(plan.Problems) == 0 || plan.postponed || len(g.recovers.Undone)+len(g.recovers.Undeleted) == 0) {
		return result, nil
	}
	staged := 0
	for _, tree := range plan.Trees {
		staged += len(tree)
	}
	total := staged + len(plan.Steps)
	before := plan.refsToday()
	editor, troubles, err := p.Begin(command, plan.Trees, func(done int) { progress(done, total) })
	if err != nil {
		return nil, err
	}
	failed, broken := troubles.Failed, brokenDatabases{}
	for path := range failed {
		broken.note(g, path)
	}
	for _, whys := range []map[string]string{failed, troubles.Doubted} {
		for _, path := range slices.Sorted(maps.Keys(whys)) {
			result.Problems = append(result.Problems, Problem{Path: path, Why: whys[path]})
		}
	}
	opened := map[string]bool{}
	for _, problem := range plan.openedSince() {
		result.Problems, opened[problem.Path] = append(result.Problems, problem), true
	}
	tied := plan.tiedTo(opened)
	var byGit []Step
	for i := range plan.Steps {
		step := &plan.Steps[i]
		if step.Action == SetRef {
			byGit = append(byGit, *step)
			continue
		}
		progress(staged+i, total)
		if _, left := failed[step.Path]; left && step.Action == Place || broken.stop(step) || tied[i] {
			continue
		}
		err := p.take(editor, step)
		if errors.Is(err, syscall.ENOTCONN) || errors.Is(err, syscall.ECONNABORTED) {
			return nil, errors.Join(err, editor.Finish(journal.Recovered{}))
		} else if err != nil {
			result.Problems = append(result.Problems, Problem{Path: step.Path, Why: "cannot " + string(step.Action) + " it: " + err.Error()})
			broken.note(g, step.Path)
			continue
		}
		result.add(plan, step, failed)
	}
	p.setRefs(editor, byGit, result)
	if result.Summary != (Summary{}) {
		result.Event = editor.Event()
	}
	result.Branches = plan.movedSince(before)
	// What failed may work at the next try, which should then find the same event.
	mayWorkLater := len(result.Problems) > len(plan.Problems) || len(g.tree.disk.unreadable) > 0 || plan.postponed
	g.tree = newTree(newDisk(p)) // the model is used up, and Finish may need its memory for a checkpoint
	if mayWorkLater {
		return result, editor.Finish(journal.Recovered{})
	}
	g.recovers.Partly = len(plan.Problems) > 0
	return result, editor.Finish(g.recovers)
}

// take takes a step, opening read-only folders for as long as it needs.
func (p *Project) take(editor Editor, step *Step) error {
	err := step.run(editor)
	if !errors.Is(err, syscall.EACCES) {
		return err
	}
	type folder struct{ before, after string }
	folders := []folder{{path.Dir(step.Path), path.Dir(step.Path)}}
	if step.Action == Move {
		folders = append(folders, folder{path.Dir(step.From), path.Dir(step.From)}, folder{step.From, step.Path})
	}
	opened := map[folder]uint32{}
	for _, f := range folders {
		if perm, ok := p.lockedFolder(f.before); ok && editor.Chmod(f.before, perm|0o700) == nil {
			opened[f] = perm
		}
	}
	stepErr := step.run(editor)
	err = stepErr
	for f, perm := range opened {
		if stepErr != nil {
			f.after = f.before
		}
		err = errors.Join(err, editor.Chmod(f.after, perm))
	}
	return err
}

func (p *Project) lockedFolder(path string) (perm uint32, locked bool) {
	info, err := journal.InfoAt(p.Root, path+"/")
	return info.Perm(), err == nil && info.Mode&0o300 != 0o300
}

func (step *Step) run(editor Editor) error {
	switch step.Action {
	case Remove:
		return editor.Remove(step.Path, step.IsDir())
	case Move:
		return editor.Move(step.From, step.Path)
	case Chmod:
		return editor.Chmod(step.Path, step.Perm())
	case Touch:
		return editor.Touch(step.Path, step.Mtime)
	}
	return editor.Place(step.Tree, step.Path, step.Replace)
}
