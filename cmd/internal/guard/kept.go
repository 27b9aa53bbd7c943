package guard

import (
	"fmt"
	"runtime"
	"slices"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/guard/effect"
	"github.com/keepfs/keepfs/cmd/internal/project"
)

// coverOf returns the checkpoint that was just taken of the project that holds path, or nil.
func (j *judge) coverOf(path string) *project.Cover {
	var innermost string
	for project := range j.covers {
		if len(project) > len(innermost) && within(path, project) {
			innermost = project
		}
	}
	if innermost == "" {
		return nil
	}
	return j.covers[innermost]()
}

// checkpointHolds reports whether item would come back. If it is overwritten, a hard link is not enough.
// A write since the checkpoint calls for another, not for a block: a server's file would never pass.
func (j *judge) checkpointHolds(item git.Item, overwritten bool) bool {
	checkpoint := j.coverOf(item.Path)
	if checkpoint == nil || len(checkpoint.Lacks(item.Path, overwritten)) > 0 {
		return false
	}
	if dir := checkpoint.Dir(); !slices.Contains(j.outdated, dir) && !checkpoint.Holds(item.Path, overwritten) {
		j.outdated = append(j.outdated, dir)
	}
	return true
}

// keptWhole reports whether all of the folder at e's path would come back, or not be missed.
func (j *judge) keptWhole(e effect.Effect) bool {
	if !j.zone(e.Path).loses() || j.keptByRun(e) {
		return true
	}
	checkpoint := j.coverOf(e.Path)
	return checkpoint != nil && len(checkpoint.Lacks(e.Path, false)) == 0
}

// keptByRun reports whether `keepfs run` will have mounted the project by the time e happens in it.
func (j *judge) keptByRun(e effect.Effect) bool {
	return e.RunFrom != "" && runtime.GOOS == "linux" && len(j.user.Exclude) == 0 && j.zone(e.Path) != outside &&
		within(e.RunFrom, j.project) && within(e.Path, j.project) && ProjectOf(e.RunFrom) == j.project
}

// safeThroughout reports whether nothing at or under dir can be lost, so that it need not be read.
func (j *judge) safeThroughout(dir string) bool {
	safe := func(z zone) bool { return z == temporary || z == mounted && len(j.user.Exclude) == 0 }
	return safe(j.zone(dir)) && !slices.ContainsFunc(j.areas, func(a area) bool { return within(a.dir, dir) && !safe(j.zone(a.dir)) })
}

// harmsUnkept objects to moving or editing what could not be kept first. losesFiles weighs the other harms.
func (j *judge) harmsUnkept(e effect.Effect) (objection, bool) {
	if why := j.missed[e.Path]; why != "" && (e.Kind == effect.Move || e.Kind == effect.Edit) {
		return objection{decision: Block, reason: fmt.Sprintf("%s would change %s, which is outside any project and could not be kept first: %s. Leave it to the user.",
			cite(e), j.name(e.Path), why)}, true
	}
	return objection{}, false
}

// Temporary returns what says whether a path lies in a temp folder or a cache, for a call in dir.
func Temporary(dir string) func(path string) bool {
	places := findPlaces(dir)
	return func(path string) bool { return places.zone(path) == temporary }
}
