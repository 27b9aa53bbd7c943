package run

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/run/toolstate"
)

// findFolders decides what the command may write, and which projects hold that.
func (r *Run) findFolders() error {
	if _, mounted := proc.KeepfsMount(r.Project); mounted { // if it is dead, it hides the repositories in it
		if err := r.mountNow(r.Project); err != nil {
			return err
		}
	}
	own := git.OwnPart(r.Project, r.Dir)
	if err := r.findLayout(own); err != nil {
		return err
	}
	r.spec.Protected = outermost(slices.Concat([]string{own}, r.Also, r.folders.layout.Folders(own)))
	projects := slices.Clone(r.spec.Protected)
	for i, folder := range projects {
		if mount, ok := proc.KeepfsMount(folder); ok {
			projects[i] = mount.Dir
		} else if proc.Within(folder, r.Project) {
			projects[i] = r.Project
		}
	}
	r.folders.projects = outermost(projects)
	return nil
}

// findLayout heals the dead mounts that hide where the worktrees are.
func (r *Run) findLayout(dir string) (err error) {
	for {
		r.folders.layout, err = git.FindLayout(dir)
		dead, ok := errors.AsType[*fs.PathError](err)
		if !ok {
			return err
		}
		mount, ok := proc.KeepfsMount(dead.Path)
		if !ok || r.DryRun || r.mounts[mount.Dir] != nil {
			return err
		}
		if err := r.mountNow(mount.Dir); err != nil {
			return err
		}
	}
}

func (r *Run) mountNow(dir string) error {
	started, err := daemon.Start(dir, r.mountOptions())
	if err != nil {
		return err
	}
	return r.hold(dir, started)
}

// outermost replaces each folder by the outermost one that holds it, without repeats.
func outermost(folders []string) []string {
	var roots []string
	for _, root := range folders {
		for _, other := range folders {
			if proc.Within(root, other) {
				root = other
			}
		}
		if !slices.Contains(roots, root) {
			roots = append(roots, root)
		}
	}
	return roots
}

// stateToKeep returns the tools' folders that have something to lose, and are in no project.
func (r *Run) stateToKeep() []string {
	var folders []string
	for _, folder := range toolstate.Folders() {
		dir, _ := filepath.EvalSymlinks(folder)
		entries, _ := os.ReadDir(dir)
		if len(entries) > 0 && !proc.WithinAny(dir, r.folders.projects) && !isMounted(dir) {
			folders = append(folders, dir)
		}
	}
	return outermost(folders)
}
