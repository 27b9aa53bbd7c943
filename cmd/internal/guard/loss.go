package guard

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/guard/effect"
	"github.com/keepfs/keepfs/cmd/internal/losses"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

// maxCounted is how many lost files are enough to make the point.
const maxCounted = 1000

// loss is what a command line would take for good.
type loss struct {
	git.Summary
	first     effect.Effect
	firstPath string
	names     []string
	seen      map[string]bool
}

// losesFiles objects to deleting what only this disk holds, where keepfs would not keep it.
func (j *judge) losesFiles(effects []effect.Effect) (objection, bool) {
	l := loss{seen: map[string]bool{}}
	scanner := &git.Scanner{Project: j.project, Skip: j.safeThroughout}
	for _, e := range effects {
		destroys := e.Kind.Unlinks() || e.Kind == effect.Erase || e.Kind == effect.Overwrite && !j.isEdit(e.Path)
		if !destroys || j.ctx.Err() != nil {
			continue
		}
		j.kept = j.kept || j.zone(e.Path) == mounted || j.keptByRun(e)
		if j.keptByRun(e) || j.safeThroughout(e.Path) {
			continue
		}
		for item, err := range scanner.Items(j.ctx, e.Path) {
			if l.Files() >= maxCounted {
				break
			}
			switch {
			case err != nil || l.seen[item.Path] || !j.wouldMiss(item, e):
			case j.checkpointHolds(item, !e.Kind.Unlinks()), j.alsoKept != nil && j.alsoKept(item.Path, e.Kind == effect.Remove):
				j.kept = true
			default:
				j.count(&l, item, e)
			}
		}
	}
	if l.Empty() {
		return objection{}, false
	}
	amount := l.String()
	if l.Files() >= maxCounted {
		amount = "at least " + amount
	}
	return objection{decision: Block, reason: fmt.Sprintf("%s would lose what git cannot give back: %s, in %s. %s",
		cite(l.first), amount, text.Some(l.names, 5), j.advice(l.firstPath))}, true
}

// isEdit reports whether giving the file new content is the agent's ordinary work: it lies in a
// project, and is not too large for keepfs to copy.
func (j *judge) isEdit(path string) bool {
	info, err := os.Lstat(path)
	return err != nil || j.zone(path) != outside && (info.IsDir() || info.Size() <= j.user.MaxCopy.Bytes)
}

func (j *judge) count(l *loss, item git.Item, e effect.Effect) {
	l.seen[item.Path] = true
	before := l.Summary
	if err := l.Add(j.ctx, item); err != nil {
		l.Untracked++ // a repository that git cannot read may hold anything
	}
	if l.Files() == before.Files() && l.History == before.History {
		return
	}
	if len(l.names) == 0 {
		l.first, l.firstPath = e, item.Path
	}
	l.names = append(l.names, j.name(item.Path))
}

// advice says why keepfs would not keep what is lost at path, and what to do.
func (j *judge) advice(path string) string {
	backup := "`" + project.KeepfsFor(j.project) + " backup`"
	switch z := j.zone(path); {
	case j.coverOf(path) != nil:
		return "The checkpoint cannot give that back: it is too large, excluded, in a generated folder or not copied yet. " +
			"Move it aside instead, or run " + backup + " first."
	case z == outside && j.missed[path] != "":
		return "That is outside the project, and could not be kept first: " + j.missed[path] + ". Leave it to the user."
	case z == outside:
		return "That is outside the project, and no copy of it is kept. Move it aside instead, or leave it to the user."
	case z == beneath:
		return "The project is mounted, but this agent was started before that and sees the bare folder. " +
			"The user can run `cd .` and start it again."
	case z == mounted:
		return "The user's settings exclude that from keeping. Move it aside instead, or run " + backup + " first."
	default:
		return "No checkpoint was taken for this command, so keepfs may keep nothing. " +
			"Commit or stash the work, move it aside, or run " + backup + " first. " +
			"After `keepfs enable`, or under `keepfs run`, most such commands can be undone, and pass."
	}
}

// wouldMiss reports whether item is worth missing, and no mount would keep it.
func (j *judge) wouldMiss(item git.Item, e effect.Effect) bool {
	place := j.area(item.Path)
	name := proc.Relative(place.dir, item.Path)
	excluded := func(pattern string) bool { return journal.Matches(pattern, name) }
	switch {
	case place.zone == temporary, place.zone == mounted && !slices.ContainsFunc(j.user.ExcludeIn(place.dir), excluded):
		return false
	case place.zone == outside:
		name = ""
	}
	if losses.Foresee(item, name, e.Kind == effect.Overwrite) != losses.Lost {
		return false
	}
	return !losses.MayBeOutput(item, name) || !j.cleansUp(e)
}

// cleansUp reports whether the effect is that of a project's own script, on files that the script
// picks itself. Whoever wrote it knew which of them a build makes again.
func (j *judge) cleansUp(e effect.Effect) bool {
	if e.Script == "" || effect.Program(e.Command[0]) == "git" {
		return false
	}
	own, known := j.ownScripts[e.Script]
	if !known {
		own = filepath.Base(e.Script) == "package.json"
		if repo, ok := git.Find(e.Script); ok && !own {
			_, err := repo.Query(j.ctx, "ls-files", "--error-unmatch", "--", e.Script)
			own = err == nil
		}
		j.ownScripts[e.Script] = own
	}
	return own
}
