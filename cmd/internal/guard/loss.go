package guard

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/guard/effect"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// maxCounted is how many lost files are enough to make the point.
const maxCounted = 1000

// loss is what a command line would take for good.
type loss struct {
	git.Summary
	first     effect.Effect
	firstPath string
	zone      zone // the least protected one
	names     []string
	seen      map[string]bool
}

// losesFiles objects to deleting what only this disk holds, where keepfs would not keep it.
func (j *judge) losesFiles(effects []effect.Effect) (objection, bool) {
	l := loss{zone: mounted, seen: map[string]bool{}}
	scanner := &git.Scanner{Project: j.project, Skip: j.safeThroughout}
	for _, e := range effects {
		destroys := e.Kind.Unlinks() || e.Kind == effect.Erase || e.Kind == effect.Overwrite && !j.isEdit(e.Path)
		if !destroys || j.ctx.Err() != nil {
			continue
		}
		j.kept = j.kept || j.zone(e.Path) == mounted
		if j.keptByRun(e) {
			j.kept = true
			continue
		}
		// Installing a new build of a program replaces the old one.
		if j.safeThroughout(e.Path) || e.Kind == effect.Overwrite && compiled(e.Path) {
			continue
		}
		for item, err := range scanner.Items(j.ctx, e.Path) {
			if l.Files() >= maxCounted {
				break
			}
			switch {
			case err != nil || l.seen[item.Path] || !j.wouldMiss(item):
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
		cite(l.first), amount, text.Some(l.names, 5), j.advice(l.zone, l.firstPath))}, true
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
	l.zone = min(l.zone, j.zone(item.Path))
	l.names = append(l.names, j.name(item.Path))
}

// advice says why keepfs would not keep what is lost at path, and what to do.
func (j *judge) advice(z zone, path string) string {
	switch {
	case j.coverOf(path) != nil:
		return "The checkpoint cannot give that back: it is too large, excluded, in a generated folder or not copied yet. " +
			"Move it aside instead, or run `keepfs backup` first."
	case z == outside:
		return "That is outside the project, where keepfs keeps nothing. Move it aside instead, or leave it to the user."
	case z == beneath:
		return "The project is mounted, but this agent was started before that and sees the bare folder. " +
			"The user can run `cd .` and start it again."
	case z == mounted:
		return "The user's settings exclude that from keeping. Move it aside instead, or run `keepfs backup` first."
	default:
		return "The project is not mounted and no checkpoint was taken for this command, so keepfs may keep nothing. " +
			"Commit or stash the work, move it aside, or run `keepfs backup` first. " +
			"After `keepfs enable`, or under `keepfs run`, most such commands can be undone, and pass."
	}
}

// wouldMiss reports whether item is real data that no mount would keep.
func (j *judge) wouldMiss(item git.Item) bool {
	place := j.area(item.Path)
	relative := proc.Relative(place.dir, item.Path)
	excluded := func(pattern string) bool { return journal.Matches(pattern, relative) }
	switch {
	case place.zone == temporary, place.zone == mounted && !slices.ContainsFunc(j.user.Exclude, excluded):
		return false
	case item.Kind == git.Repository:
		return true
	case item.Info.Mode()&fs.ModeSymlink != 0, item.Info.Size() == 0:
		return false
	case item.Kind == git.Edited:
		return true
	case filepath.Ext(relative) == ".log" && place.zone != outside &&
		// In an ignored folder such as data/ or runs/, a log may be all there is to show for the work.
		(item.Kind != git.Ignored || strings.Contains(strings.ToLower(filepath.Base(item.IgnoredAs)), "log")):
		return false
	}
	return !class.Disposable(relative, item.IgnoredAs) && (item.Kind != git.Ignored || !compiled(item.Path))
}

// compiled reports whether the file is an ELF, Mach-O or Windows program or library.
func compiled(path string) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false // opening a pipe would block
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var magic [4]byte
	_, err = file.Read(magic[:])
	return err == nil && slices.Contains([]string{"\x7fELF", "\xcf\xfa\xed\xfe", "MZ\x90\x00"}, string(magic[:]))
}
