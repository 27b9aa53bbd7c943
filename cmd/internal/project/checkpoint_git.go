package project

import (
	"context"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/journal/class"
)

// ignoredIn returns a class.Tree's Ignored for the project dir. It runs git once for each
// repository, and not for each folder, of which a hook may meet hundreds.
func ignoredIn(dir string) func(folder string) bool {
	tests := map[string]func(string) bool{}
	return func(folder string) bool {
		path := filepath.Join(dir, folder)
		repo, found := git.Find(filepath.Dir(path))
		if !found {
			return false
		}
		if tests[repo.Root] == nil {
			tests[repo.Root] = ignoredAndUntracked(repo.Root)
		}
		relative, _ := proc.Below(repo.Root, path)
		return tests[repo.Root](relative)
	}
}

// ignoredStampIn returns a checksum of the state of the files that ignoredIn's answers rest on.
func ignoredStampIn(dir string) func(folder string) uint32 {
	states := map[string]string{} // each is looked at once, and so before git reads it
	stateOf := func(file string) string {
		if states[file] == "" {
			states[file] = "none"
			if info, err := os.Lstat(file); err == nil {
				states[file] = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
			}
		}
		return states[file]
	}
	return func(folder string) uint32 {
		above := filepath.Dir(filepath.Join(dir, folder))
		repo, found := git.Find(above)
		if !found {
			return 0
		}
		all := []string{stateOf(indexOf(repo.Root)), stateOf(filepath.Join(repo.Root, ".gitignore"))}
		for ; above != repo.Root; above = filepath.Dir(above) {
			all = append(all, stateOf(filepath.Join(above, ".gitignore")))
		}
		return crc32.ChecksumIEEE([]byte(strings.Join(all, "\n")))
	}
}

// indexOf returns the path of a working tree's index. A linked worktree's or a submodule's is elsewhere.
func indexOf(root string) string {
	dir, elsewhere := strings.CutPrefix(strings.TrimSpace(string(readRegular(filepath.Join(root, ".git")))), "gitdir: ")
	if !elsewhere {
		dir = ".git"
	}
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(root, dir)
	}
	return filepath.Join(dir, "index")
}

// readRegular returns what can be read of a regular file. A FIFO would hang.
func readRegular(file string) (content []byte) {
	if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() {
		content, _ = os.ReadFile(file)
	}
	return content
}

func ignoredAndUntracked(root string) func(folder string) bool {
	ignored := class.IgnoredBy(func(file string) []byte { return readRegular(filepath.Join(root, file)) })
	list := sync.OnceValues(func() ([]string, error) { return git.At(root).List(context.Background(), "ls-files", "-z") })
	return func(folder string) bool {
		if !ignored(folder) {
			return false
		}
		tracked, err := list() // in order
		i, _ := slices.BinarySearch(tracked, folder+"/")
		_, submodule := slices.BinarySearch(tracked, folder)
		return err == nil && !submodule && (i == len(tracked) || !strings.HasPrefix(tracked[i], folder+"/"))
	}
}

// committed returns the files in dir that git holds as they are. That only decides what is copied
// first, so git gets only a part of the time until deadline, if there is one.
func committed(dir string, deadline time.Time) map[string]bool {
	limit := 5 * time.Second
	if !deadline.IsZero() {
		limit = time.Until(deadline) / 2
	}
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	repo, found := git.Find(dir)
	if !found {
		return nil
	}
	tracked, _ := repo.List(ctx, "ls-files", "-z")
	changes, _ := repo.Changes(ctx) // without them, at least untracked and ignored files come first
	files := make(map[string]bool, len(tracked))
	for _, file := range tracked {
		files[file] = true
	}
	for _, change := range changes {
		relative, _ := proc.Below(dir, change.Path)
		delete(files, relative)
	}
	return files
}
