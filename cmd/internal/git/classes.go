package git

import (
	"context"
	"fmt"
	"hash/crc32"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/git-pkgs/gitignore"

	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/journal/class"
)

// Classes returns what says which paths of the folder dir are generated, whichever repository each
// is in. Checkpoints, losses, history, the guard and backups all ask this, so that they agree. It
// runs git at most once for each repository, and not for each folder, of which a hook may meet hundreds.
func Classes(dir string) *class.Tree {
	c := &classes{dir: dir, repos: map[string]*workTree{}, states: map[string]string{}}
	return &class.Tree{
		Has:     func(file string) bool { return proc.Exists(filepath.Join(dir, file)) },
		Ignored: c.ignored, Tracked: c.tracked, Stamp: c.stamp,
	}
}

type classes struct {
	dir    string
	repos  map[string]*workTree // by root
	states map[string]string    // by file; each is looked at once, and so before git reads it
}

type workTree struct {
	root, gitDir string
	tracked      func() ([]string, error) // in order
}

// locate returns the working tree around folder, or nil, and folder's name there.
func (c *classes) locate(folder string) (*workTree, string) {
	const patience = 8 * time.Second
	at := filepath.Join(c.dir, folder)
	repo, found := Find(filepath.Dir(at))
	if !found {
		return nil, ""
	}
	if c.repos[repo.Root] == nil {
		c.repos[repo.Root] = &workTree{repo.Root, new(gitReader).gitDir(repo.Root), sync.OnceValues(func() ([]string, error) {
			ctx, cancel := context.WithTimeout(context.Background(), patience)
			defer cancel()
			return At(repo.Root).List(ctx, "ls-files", "-z")
		})}
	}
	return c.repos[repo.Root], proc.Relative(repo.Root, at)
}

// ignored goes by the repository's own rules. A folder counts only if it is ignored for its name:
// the target in an ignored data/ is no build's.
func (c *classes) ignored(folder string) bool {
	tree, name := c.locate(folder)
	if tree == nil {
		return false
	}
	var rules gitignore.Matcher
	for _, file := range tree.ruleFiles(name) {
		rules.AddPatterns(readRegular(file.path), file.folder)
	}
	if !rules.MatchPath(name, true) || rules.MatchPath(path.Join(path.Dir(name), "any-other-name"), true) {
		return false
	}
	_, err := tree.tracked()
	return err == nil // or git may track all of it
}

func (c *classes) tracked(folder string) (files []string) {
	tree, name := c.locate(folder)
	if tree == nil {
		return nil
	}
	all, _ := tree.tracked()
	if _, itself := slices.BinarySearch(all, name); itself {
		return []string{folder}
	}
	for i, _ := slices.BinarySearch(all, name+"/"); i < len(all) && strings.HasPrefix(all[i], name+"/"); i++ {
		files = append(files, folder+all[i][len(name):])
	}
	return files
}

func (c *classes) stamp(folder string) uint32 {
	tree, name := c.locate(folder)
	if tree == nil {
		return 0
	}
	states := c.stateOf(filepath.Join(tree.gitDir, "index"))
	for _, file := range tree.ruleFiles(name) {
		states += c.stateOf(file.path)
	}
	return crc32.ChecksumIEEE([]byte(states))
}

func (c *classes) stateOf(file string) string {
	if c.states[file] == "" {
		c.states[file] = "none\n"
		if info, err := os.Lstat(file); err == nil {
			c.states[file] = fmt.Sprintln(info.Size(), info.ModTime().UnixNano())
		}
	}
	return c.states[file]
}

// ruleFile is a file of patterns, which are relative to folder.
type ruleFile struct{ path, folder string }

// ruleFiles returns those that may ignore name, the weakest first.
func (w *workTree) ruleFiles(name string) []ruleFile {
	files, above := []ruleFile{{filepath.Join(w.gitDir, "info", "exclude"), ""}}, ""
	for step := range strings.SplitSeq(name, "/") {
		files = append(files, ruleFile{filepath.Join(w.root, above, ".gitignore"), above})
		above = path.Join(above, step)
	}
	return files
}

// readRegular returns what can be read of a regular file. A FIFO would hang.
func readRegular(file string) (content []byte) {
	if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() {
		content, _ = os.ReadFile(file)
	}
	return content
}
