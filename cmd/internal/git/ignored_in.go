package git

import (
	"context"
	"path/filepath"
)

// IgnoredIn returns Repo.Ignores for folders that are relative to dir, whichever repository each is in.
func IgnoredIn(dir string) func(folder string) bool {
	return func(folder string) bool {
		path := filepath.Join(dir, folder)
		repo, found := Find(filepath.Dir(path))
		relative, err := filepath.Rel(repo.Root, path)
		return found && err == nil && At(repo.Root).Ignores(context.Background(), filepath.ToSlash(relative))
	}
}
