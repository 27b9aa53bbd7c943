package hook

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/install"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// findProject readies ownProject and hasProject. A call that only reads asks neither.
func (x *exchange) findProject() {
	x.ownProject = sync.OnceValue(func() string {
		dir, _ := project.Of(x.session.Folder)
		return dir
	})
	x.hasProject = sync.OnceValue(func() bool {
		_, mounted := proc.KeepfsMount(x.ownProject())
		return mounted || project.Refuse(x.ownProject()) == nil
	})
}

// gitProject returns what protects the session's commits and branches, if its own project does not.
// The rest of the main worktree is left out: whoever changes that is not this session.
func (x *exchange) gitProject() []string {
	if !proc.Exists(x.session.Git) {
		return nil
	}
	if mount, ok := proc.KeepfsMount(x.session.Git); ok {
		return []string{mount.Dir}
	}
	return []string{x.session.Git}
}

func worktreesOf(dir string) []string {
	repo, _ := git.FindLayout(dir) // a dead mount is told of elsewhere
	return repo.Worktrees
}

// projectsInReach returns the projects that the call may change.
func (x *exchange) projectsInReach() []string {
	aboutTool := x.call.Moment == agent.Before || x.call.Moment == agent.After
	if aboutTool && x.reading().OnlyReads {
		return nil
	}
	own := x.ownProject()
	var projects []string
	if !x.hasProject() && x.session.Followed {
		x.warnOnce("bare "+own, text.Quote(own)+" is NOT protected as a whole, since it cannot be a project. Kept are the repositories "+
			"that commands enter or name, and the files that a call is seen to overwrite or move. What a program destroys elsewhere is not.")
	}
	places := x.files()
	if len(places) == 0 {
		places = []string{own, x.call.Dir}
		if !inRun() { // a run has chosen its folders
			projects = append(projects, x.gitProject()...)
			places = append(places, x.placesNamed()...)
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
		if proc.Within(place, own) && x.hasProject() {
			projects = append(projects, own)
		}
		if place == own {
			continue
		}
		if dir := x.keepers().Of(place); !project.IsOutside(dir) {
			projects = append(projects, dir)
		}
	}
	return projects
}

func (x *exchange) placesNamed() []string {
	if !x.runsCommand() {
		return nil
	}
	return slices.Concat(x.reading().Entered(), x.reading().Named())
}

// mentions reports whether a command has the name as a word, or as a step of a path.
func mentions(command, name string) bool {
	separate := strings.NewReplacer("/", " ", `\`, " ", `"`, " ", "'", " ", ";", " ", "&", " ", ")", " ", "=", " ", "\n", " ")
	return strings.Contains(" "+separate.Replace(command)+" ", " "+name+" ")
}

// projectsTouched returns the projects that the session has been recorded in, and that are still there.
func (x *exchange) projectsTouched() []string {
	return slices.DeleteFunc(slices.Clone(x.session.Projects), func(dir string) bool { return project.IsOutside(dir) || !proc.Exists(dir) })
}

// reviveMounts mounts again what was mounted around or in the session's project until a reboot or a crash.
func (x *exchange) reviveMounts() {
	dir := x.ownProject()
	for _, mount := range project.Remounts() {
		if !proc.Within(dir, mount.Dir) && !proc.Within(mount.Dir, dir) {
			continue
		}
		switch revived, err := install.Revive(mount); {
		case err != nil:
			x.warnOnce("unmounted "+mount.Dir, fmt.Sprintf("%s could not be mounted again: %v", text.Quote(mount.Dir), err))
		case revived:
			x.warnOnce("mounted "+mount.Dir, text.Quote(mount.Dir)+" is mounted again. A shell that was in it already is not protected until you type 'cd .' there.")
		}
	}
}
