package hook

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/guard"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/run/toolstate"
	"github.com/keepfs/keepfs/cmd/internal/session"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// harm is what a call would do outside any project, as far as that is to be kept.
type harm struct {
	overwritten, moved, deleted []string
	// atRisk are the other files that it may change. If they cannot be kept, it passes all the same.
	atRisk []string
	// arriving are the paths that a file tool makes, and those to which something kept is moved.
	arriving []string
	// parked are those of the latter that lie in a temp folder.
	parked []string
	// made are the other new paths. They are recorded, but not copied: one may be a new key.
	made []string
	// work is where it may leave files of its own.
	work []session.Work
}

func (h harm) existing() []string { return slices.Concat(h.overwritten, h.moved, h.deleted) }

func inRun() bool { return os.Getenv("KEEPFS_RUN") != "" }

// isOutside reports whether path is an ordinary file or folder, or none yet, that no project keeps.
func (x *exchange) isOutside(path string) bool {
	own := x.ownProject()
	if x.hasProject() && proc.Within(path, own) && !x.keepers().IsSecret(path) || !project.IsOutside(x.keepers().Of(path)) {
		return false
	}
	if info, err := os.Lstat(path); err == nil && info.Mode().Type()&^(os.ModeDir|os.ModeSymlink) != 0 {
		return false
	}
	return !proc.WithinAny(path, []string{"/proc", "/sys"})
}

// harmOutside reads the call for what it would do outside any project.
func (x *exchange) harmOutside() (h harm) {
	r := x.reading()
	if r.OnlyReads || !x.session.Followed {
		return h
	}
	isTemporary := sync.OnceValue(func() func(string) bool { return guard.Temporary(x.call.Dir) })
	ofTools := sync.OnceValue(toolstate.Placer)
	byFileTool := !x.runsCommand()
	matters := func(paths []string) []string {
		return slices.DeleteFunc(paths, func(path string) bool {
			if !x.isOutside(path) {
				return true
			} else if _, keptByRun := ofTools()(path); keptByRun && inRun() {
				return true
			}
			return !byFileTool && isTemporary()(path) && !proc.WithinAny(path, x.session.Reach.Parked)
		})
	}
	h.overwritten, h.moved, h.made = matters(r.Overwritten()), matters(r.Moved()), matters(r.Made())
	// The guard blocks any other deletion, so nothing is copied for it.
	h.deleted = slices.DeleteFunc(matters(r.Deleted()), func(path string) bool { return !byFileTool && !x.session.Made(path) })
	mayBeSecret := func(path string) bool {
		_, isTools := ofTools()(path)
		info, err := os.Lstat(path)
		isPrivate := err != nil || info.Mode().Perm()&0o044 == 0
		return isTools || isPrivate || x.keepers().IsSecret(path) || secretName().MatchString(filepath.Base(path))
	}
	h.atRisk = affordable(slices.DeleteFunc(matters(r.AtRisk()), mayBeSecret))
	if byFileTool {
		h.arriving, h.made = h.made, nil
	}
	for to, from := range r.Moves {
		if proc.WithinAny(from, h.moved) && x.isOutside(to) {
			h.arriving = append(h.arriving, to)
			if isTemporary()(to) {
				h.parked = append(h.parked, to)
			}
		}
	}
	for _, path := range matters(r.Absent()) {
		h.work = append(h.work, session.Work{Path: path})
	}
	for _, path := range slices.Concat(r.Named(), r.Entered()) {
		if x.session.WorksIn(path) {
			h.work = append(h.work, session.Work{Path: path, From: x.arrived})
		}
	}
	return h
}

// secretName matches the names that files of keys and passwords go by.
var secretName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\.env|\.(pem|key|p8|p12|pfx|jks|keystore|netrc|npmrc|pypirc)$|^id_|secret|credential|token|passw`)
})

// maxAtRisk bounds what is copied for one call on the mere chance that it changes it.
const maxAtRisk = 32 << 20

// affordable returns those of paths that are the user's own files, as far as they fit in maxAtRisk.
func affordable(paths []string) []string {
	room, user := int64(maxAtRisk), os.Getuid()
	return slices.DeleteFunc(paths, func(path string) bool {
		info, err := journal.InfoOf(path)
		isOthers := user >= 0 && int(info.UID) != user
		if err != nil || !info.IsRegular() || isOthers || info.Size > room {
			return true
		}
		room -= info.Size
		return false
	})
}

// withJournals adds those of SQLite's, without which a copy of a database lacks its last commits.
func withJournals(paths []string) (all []string) {
	for _, path := range paths {
		files := class.DatabaseFiles(path)
		all = append(append(all, path), slices.DeleteFunc(files[1:], func(file string) bool { return !proc.Exists(file) })...)
	}
	return all
}

// hold adds h to what the session keeps, and returns the projects that keep all that.
func (x *exchange) hold(h harm) []string {
	reach := &x.session.Reach
	add := func(list *[]string, paths []string) {
		paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return x.keepers().WouldLeak(path) })
		*list = slices.Compact(slices.Sorted(slices.Values(slices.Concat(*list, paths))))
	}
	add(&reach.Held, slices.Concat(withJournals(slices.Concat(h.existing(), h.atRisk)), h.arriving))
	add(&reach.New, slices.DeleteFunc(slices.Clone(h.arriving), proc.Exists))
	add(&reach.Parked, h.parked)
	return outsidesOf(slices.Concat(reach.Held, h.made))
}

// madeFiles returns those of a call's new paths that are files now. A folder may be a new project.
func (x *exchange) madeFiles(call *session.Call) (files []string) {
	for _, path := range call.Made {
		if info, err := os.Lstat(path); err == nil && !info.IsDir() && x.isOutside(path) {
			files = append(files, path)
		}
	}
	return files
}

// kept tells the guard how much of h the checkpoints of the projects in checkpointed hold.
func (x *exchange) kept(h harm, checkpointed []string) guard.Kept {
	kept := guard.Kept{Checkpointed: slices.DeleteFunc(slices.Clone(checkpointed), project.IsOutside), Missed: map[string]string{}}
	covers := map[string]*project.Cover{}
	var exposed []project.Exposure
	for _, dir := range outsidesOf(h.existing()) {
		if cover := project.LastCheckpoint(dir); cover != nil && slices.Contains(checkpointed, dir) {
			covers[dir], exposed = cover, append(exposed, cover.Exposed()...)
		}
	}
	for _, path := range h.existing() {
		inTheWay := func(e project.Exposure) bool {
			return proc.Within(e.Path, path) && (!e.Linked || slices.Contains(h.overwritten, path))
		}
		switch i := slices.IndexFunc(exposed, inTheWay); {
		case x.keepers().WouldLeak(path):
			kept.Missed[path] = "its copy would lie outside its encrypted volume"
		case i >= 0:
			kept.Missed[path] = text.Quote(filepath.Base(exposed[i].Path)) + ": " + exposed[i].Why
		case covers[project.OutsideOf(path)] == nil && !inRun(): // a sandbox lets no hook write the archive
			kept.Missed[path] = "no checkpoint could be taken"
		}
	}
	kept.Holds = func(path string, deleted bool) bool {
		foreseen := h.deleted
		if !deleted {
			foreseen = h.overwritten
		}
		cover := covers[project.OutsideOf(path)]
		return cover != nil && proc.WithinAny(path, foreseen) && kept.Missed[path] == "" && cover.Holds(path, !deleted)
	}
	return kept
}

// agentsFolder returns the project that keeps what people have written in the agent's own folder.
func (x *exchange) agentsFolder() []string {
	if inRun() { // it keeps all of that folder
		return nil
	}
	return []string{project.OutsideOf(agent.Find(x.call.Agent).Home)}
}

// endTurn lets go of what the turn held, and returns the projects that still have a copy of that.
func (x *exchange) endTurn() []string {
	defer x.session.Reach.EndTurn()
	return outsidesOf(x.session.Reach.Held)
}

func outsidesOf(paths []string) (dirs []string) {
	for _, path := range paths {
		if dir := project.OutsideOf(path); !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
