package hook

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/install"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/prompts"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// recordingLimit is when a hook begins no more checkpoints. At its timeout, an agent would run the call unchecked.
const recordingLimit = 10 * time.Second

// projectOf returns the mount or the repository that holds path, or else a folder that is a project already.
func projectOf(path string) (string, bool) {
	if mount, ok := proc.KeepfsMount(path); ok {
		return mount.Dir, true
	}
	// A repository of dotfiles does not make the home folder one project.
	home, _ := os.UserHomeDir()
	if repo, ok := git.Find(path); ok && repo.Root != proc.Physical(home) {
		return repo.Root, true
	}
	return project.Find(path)
}

func (s *session) project() string {
	if dir, ok := projectOf(s.Folder); ok {
		return dir
	}
	return s.Folder
}

// gitProject returns what protects the session's commits and branches, if its own project does not.
// The rest of the main worktree is left out: whoever changes that is not this session.
func (s *session) gitProject() []string {
	if _, err := os.Lstat(s.Git); err != nil {
		return nil
	}
	if mount, ok := proc.KeepfsMount(s.Git); ok {
		return []string{mount.Dir}
	}
	return []string{s.Git}
}

func worktreesOf(dir string) []string {
	repo, _ := git.FindLayout(dir) // a dead mount is told of elsewhere
	return repo.Worktrees
}

// projectsInReach returns the projects that the call may change.
func (x *exchange) projectsInReach() []string {
	own := x.session.project()
	var projects []string
	places := x.files()
	if len(places) == 0 {
		projects, places = []string{own}, []string{x.call.Dir}
		if os.Getenv("KEEPFS_RUN") == "" { // a run has chosen its folders
			projects = append(projects, x.session.gitProject()...)
			places = append(places, foldersEntered(x.call.Command, x.call.Dir)...)
		}
		// The path of a worktree that lies in another is no mention of that one.
		command := strings.ReplaceAll(x.call.Command, own, "")
		// An older worktree may be another session's, whose changes would be taken for this call's.
		for _, worktree := range worktreesOf(x.session.Folder) {
			if !slices.Contains(x.session.Siblings, worktree) || mentions(command, filepath.Base(worktree)) {
				places = append(places, worktree)
			}
		}
	}
	for _, place := range places {
		place = proc.Physical(place)
		if proc.Within(place, own) {
			projects = append(projects, own)
		}
		if place == own {
			continue
		}
		if dir, ok := projectOf(place); ok {
			projects = append(projects, dir)
		}
	}
	return projects
}

// mentions reports whether a command has the name as a word, or as a step of a path.
func mentions(command, name string) bool {
	separate := strings.NewReplacer("/", " ", `\`, " ", `"`, " ", "'", " ", ";", " ", "&", " ", ")", " ", "=", " ", "\n", " ")
	return strings.Contains(" "+separate.Replace(command)+" ", " "+name+" ")
}

// projectsTouched returns the projects that the session has been recorded in, and that are still there.
func (x *exchange) projectsTouched() []string {
	return slices.DeleteFunc(slices.Clone(x.session.Projects), func(dir string) bool {
		_, err := os.Lstat(dir)
		return err != nil
	})
}

// record notes the call's moment in each of the projects.
func (x *exchange) record(projects []string) (kept, checkpointed []string) {
	return x.recordAs(x.call.Moment, projects)
}

// recordAs returns the projects that keep what is destroyed from now on, and those of them that do so by a checkpoint.
func (x *exchange) recordAs(kind agent.Moment, projects []string) (kept, checkpointed []string) {
	moment := prompts.Moment{
		Kind: kind, Agent: x.call.Agent, Session: x.call.Session, Run: os.Getenv("KEEPFS_RUN"), Prompt: x.call.Prompt,
		Call: x.callKey(), Command: x.label(), Shell: x.runsCommand(), Files: x.files(),
	}
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(projects))) { // outer ones first
		mounted := func() bool { _, found := proc.KeepfsMount(dir); return found }
		// A project that has some of the session's moments needs them all.
		inner := !slices.Contains(x.session.Projects, dir) &&
			slices.ContainsFunc(kept, func(outer string) bool { return proc.Within(dir, outer) })
		switch {
		case !x.session.Followed && mounted():
			kept = append(kept, dir)
		case !x.session.Followed, inner && !mounted():
		case time.Since(x.arrived) > recordingLimit && !mounted():
			x.warnOnce("late "+dir, "there was no time for a checkpoint of "+text.Quote(dir)+". The next tool call tries again.")
		default:
			cover := x.recordIn(dir, moment)
			if cover != prompts.Bare {
				kept = append(kept, dir)
			}
			if cover != prompts.Bare && cover != prompts.Mounted {
				checkpointed = append(checkpointed, dir)
			}
		}
	}
	return kept, checkpointed
}

func (x *exchange) recordIn(dir string, moment prompts.Moment) prompts.Cover {
	cover, err := prompts.Record(dir, moment)
	switch {
	case cover == prompts.Bare:
		x.warnOnce("bare "+dir, fmt.Sprintf("%s is NOT protected: %v\n"+
			"What is deleted there cannot be brought back, so the guard blocks the losses that it can foresee.", text.Quote(dir), err))
		return cover
	case err != nil:
		x.warnOnce("failed "+dir, fmt.Sprintf("in %s: %v", text.Quote(dir), err))
	case cover == prompts.Partial:
		x.warnOnce("partial "+dir, fmt.Sprintf("not all of %s is protected now. '%s status' says what is missing.", text.Quote(dir), project.KeepfsFor(dir)))
	}
	if !slices.Contains(x.session.Projects, dir) {
		x.session.Projects = append(x.session.Projects, dir)
	}
	return cover
}

// reviveMounts mounts again what was mounted around or in the session's project until a reboot or a crash.
func (x *exchange) reviveMounts() {
	dir := x.session.project()
	for _, mount := range install.Mounts() {
		if !proc.Within(dir, mount.Dir) && !proc.Within(mount.Dir, dir) {
			continue
		}
		switch revived, err := mount.Revive(); {
		case err != nil:
			x.warnOnce("unmounted "+mount.Dir, fmt.Sprintf("%s could not be mounted again: %v", text.Quote(mount.Dir), err))
		case revived:
			x.warnOnce("mounted "+mount.Dir, text.Quote(mount.Dir)+" is mounted again. A shell that was in it already is not protected until you type 'cd .' there.")
		}
	}
}
