package project

import (
	"cmp"
	"path/filepath"

	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/fs/checkpoint"
	"github.com/keepfs/keepfs/journal"
)

// Cover says what a project's last checkpoint protects. Its paths are absolute.
type Cover struct {
	dir   string
	cover *checkpoint.Cover
}

// LastCheckpoint returns the cover of the project dir, or nil if it has no private copy. It takes no lock.
func LastCheckpoint(dir string) *Cover {
	if _, mounted := MountOf(dir); mounted {
		return nil
	}
	archive := archiveOf(dir)
	if archive == "" {
		return nil
	}
	cover, err := checkpoint.ReadCover(archive)
	if err != nil {
		return nil
	}
	return &Cover{dir, cover}
}

// Dir returns the project.
func (c *Cover) Dir() string { return c.dir }

// Holds reports whether the file at path, as it is now, would come back after its deletion or,
// with overwrite, a write in place.
func (c *Cover) Holds(path string, overwrite bool) bool {
	relative, ok := proc.Below(c.dir, path)
	if !ok {
		return false
	}
	info, err := journal.InfoOf(path)
	return err == nil && c.cover.Holds(cmp.Or(relative, "."), &info, overwrite)
}

// Lacks returns what the checkpoint has left out at or under path. It does not know of later changes.
func (c *Cover) Lacks(path string, overwrite bool) []string {
	relative, ok := proc.Below(c.dir, path)
	if !ok {
		return []string{path}
	}
	paths := c.cover.Lacks(cmp.Or(relative, "."), overwrite)
	for i := range paths {
		paths[i] = filepath.Join(c.dir, paths[i])
	}
	return paths
}

// Exposed returns what is not protected, or only by half, besides what is left out on purpose.
func (c *Cover) Exposed() []Exposure {
	exposed := c.cover.Exposed()
	for i := range exposed {
		exposed[i].Path = filepath.Join(c.dir, exposed[i].Path)
	}
	return exposed
}
