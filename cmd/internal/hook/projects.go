package hook

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/install"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

func (x *exchange) ownProject() string {
	dir, _ := project.Of(x.session.Folder)
	return dir
}

// gitProject returns what protects the session's commits and branches, if its own project does not.
// The rest of the main worktree is left out: whoever changes that is not this session.
func (x *exchange) gitProject() []string {
	if _, err := os.Lstat(x.session.Git); err != nil {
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
	own := x.ownProject()
	var projects []string
	places := x.files()
	if len(places) == 0 {
		projects, places = []string{own}, []string{x.call.Dir}
		if os.Getenv("KEEPFS_RUN") == "" { // a run has chosen its folders
			projects = append(projects, x.gitProject()...)
			places = append(places, x.foldersEntered()...)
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
		if dir, ok := project.Of(place); ok {
			projects = append(projects, dir)
		}
	}
	return projects
}

func (x *exchange) foldersEntered() []string {
	if !x.runsCommand() {
		return nil
	}
	return x.reading().Entered()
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
