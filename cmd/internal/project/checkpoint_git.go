package project

import (
	"context"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/proc"
)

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
