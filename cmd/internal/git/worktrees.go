package git

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// Layout is where a git repository keeps its files.
type Layout struct {
	Shared    string   // the .git that all worktrees share; empty outside a repository
	Worktrees []string // those that exist, the main one first
}

// FindLayout returns the repository that holds dir. It reads git's own small files, which is
// quicker than starting git. Its only error is a *fs.PathError for a path on a dead mount.
func FindLayout(dir string) (Layout, error) {
	var r gitReader
	gitDir := r.gitDir(dir)
	for gitDir == "" && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		gitDir = r.gitDir(dir)
	}
	if gitDir == "" {
		return Layout{}, r.deadMount
	}

	repo := Layout{Shared: r.link(gitDir+"/commondir", "")}
	switch {
	case repo.Shared == "":
		repo.Shared, repo.Worktrees = gitDir, []string{dir}
	case r.gitDir(filepath.Dir(repo.Shared)) == repo.Shared:
		repo.Worktrees = []string{filepath.Dir(repo.Shared)}
	}
	entries, _ := os.ReadDir(repo.Shared + "/worktrees")
	for _, entry := range entries {
		record := filepath.Join(repo.Shared, "worktrees", entry.Name())
		// The records of a copied repository name the original's worktrees, which do not point back.
		if link := r.link(record+"/gitdir", ""); link != "" && r.gitDir(filepath.Dir(link)) == record {
			repo.Worktrees = append(repo.Worktrees, filepath.Dir(link))
		}
	}
	return repo, r.deadMount
}

// SharedWith returns the git folder that dir shares, if it is the top of a linked worktree.
func SharedWith(dir string) string {
	var r gitReader
	if gitDir := r.link(dir+"/.git", "gitdir: "); gitDir != "" {
		return r.link(gitDir+"/commondir", "")
	}
	return ""
}

// MissingRecord returns the git folder that the linked worktree dir points to, if that is gone.
func MissingRecord(dir string) string {
	var r gitReader
	if record := r.target(dir+"/.git", "gitdir: "); record != "" && r.existing(record) == "" {
		return record
	}
	return ""
}

// ListedWorktrees returns the linked worktrees that the git folder shared has a record of, whether or
// not they are still there. It reports false if that is no git folder any more.
func ListedWorktrees(shared string) (dirs []string, known bool) {
	entries, _ := os.ReadDir(shared + "/worktrees") // git removes it with the last one
	for _, entry := range entries {
		record := filepath.Join(shared, "worktrees", entry.Name())
		content, err := os.ReadFile(record + "/gitdir")
		if err != nil {
			return nil, false
		}
		link := filepath.FromSlash(strings.TrimRight(string(content), "\r\n"))
		if !filepath.IsAbs(link) {
			link = filepath.Join(record, link)
		}
		dirs = append(dirs, filepath.Dir(link))
	}
	_, err := os.Stat(shared + "/HEAD")
	return dirs, err == nil
}

// Folders returns what to protect along with project: the worktrees and the shared .git.
// A project that is only a part of its worktree does not bring in the rest of it.
func (r Layout) Folders(project string) []string {
	if r.Shared == "" {
		return nil
	}
	folders := append([]string{r.Shared}, r.Worktrees...)
	if slices.Contains(r.Worktrees, project) {
		return folders
	}
	return slices.DeleteFunc(folders, func(dir string) bool { return proc.Within(project, dir) })
}

// gitReader follows git's links between folders. A broken one leads to "".
type gitReader struct{ deadMount error }

// gitDir returns the git folder of the worktree whose top is dir.
func (r *gitReader) gitDir(dir string) string {
	gitDir := r.link(dir+"/.git", "gitdir: ")
	if gitDir == "" {
		gitDir = r.existing(dir + "/.git")
	}
	if gitDir == "" || r.existing(gitDir+"/HEAD") == "" {
		return ""
	}
	return gitDir
}

// link returns the target of file, if that exists.
func (r *gitReader) link(file, prefix string) string {
	if target := r.target(file, prefix); target != "" {
		return r.existing(target)
	}
	return ""
}

// target returns the path written in file after prefix.
func (r *gitReader) target(file, prefix string) string {
	content, err := os.ReadFile(file)
	target, ok := strings.CutPrefix(strings.TrimRight(string(content), "\r\n"), prefix)
	if r.failed(err) || !ok {
		return ""
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(filepath.Dir(file), target)
	}
	return filepath.Clean(target)
}

func (r *gitReader) existing(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if r.failed(err) {
		return ""
	}
	return resolved
}

func (r *gitReader) failed(err error) bool {
	if errors.Is(err, syscall.ENOTCONN) {
		r.deadMount = err
	}
	return err != nil
}
