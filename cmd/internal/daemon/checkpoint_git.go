package daemon

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/git"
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
		relative, _ := below(repo.Root, path)
		return tests[repo.Root](relative)
	}
}

func ignoredAndUntracked(root string) func(folder string) bool {
	ignored := class.IgnoredBy(func(file string) []byte {
		if info, err := os.Lstat(filepath.Join(root, file)); err != nil || !info.Mode().IsRegular() {
			return nil // a FIFO would hang
		}
		content, _ := os.ReadFile(filepath.Join(root, file)) // without it, the folder is copied
		return content
	})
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
		relative, _ := below(dir, change.Path)
		delete(files, relative)
	}
	return files
}
