package git

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/journal/class"
)

// Folders tells the place of absolute paths in git folders, whatever those are called. It remembers
// what it has seen of the disk.
type Folders struct{ tree class.Tree }

// Place returns the place of path in a git folder, with an absolute Dir.
func (f *Folders) Place(path string) class.Git {
	top := filepath.VolumeName(path) + string(filepath.Separator)
	f.tree.Has = func(name string) bool { return proc.Exists(filepath.Join(top, name)) }
	place := f.tree.Git(filepath.ToSlash(strings.TrimPrefix(path, top)))
	place.Dir = filepath.Join(top, place.Dir)
	return place
}

// IsGitDir reports whether dir is a git folder: a .git, a submodule's, or a bare or separate one.
func (f *Folders) IsGitDir(dir string) bool {
	head := filepath.Join(dir, "HEAD")
	if !proc.Exists(head) {
		return false
	}
	place := f.Place(head)
	return place.Part == class.Head && place.Dir == dir
}

// OfGitDir returns the repository whose git folder is dir. It answers for its history even if its
// working tree is gone.
func OfGitDir(dir string) Repo {
	return Repo{Root: dir, dir: dir, flags: []string{"--git-dir=.", "--work-tree=."}}
}

// moduleDirs returns the git folders of the submodules of the git folder dir, at any depth.
func (f *Folders) moduleDirs(dir string) []string {
	var dirs []string
	worktrees, _ := os.ReadDir(filepath.Join(dir, "worktrees")) // most repositories have none
	owners := []string{dir}
	for _, worktree := range worktrees {
		owners = append(owners, filepath.Join(dir, "worktrees", worktree.Name()))
	}
	for _, owner := range owners {
		_ = filepath.WalkDir(filepath.Join(owner, "modules"), func(path string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() || !f.IsGitDir(path) {
				return nil
			}
			dirs = append(append(dirs, path), f.moduleDirs(path)...)
			return filepath.SkipDir
		})
	}
	return dirs
}
