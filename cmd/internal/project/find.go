package project

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/run/toolstate"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// Of says which project the absolute, physical path is in: the mount that holds it, or else the
// nearest folder that has an archive or is the top of a git working tree, or else the nearest with
// a settings file. That folder may be gone. If there is none, Of returns path and false.
func Of(path string) (dir string, found bool) { return look().projectOf(path) }

// Find returns the project that has path's history: the one that it is in or, if that has no
// archive, the nearest around it that has one.
func Find(path string) (dir string, found bool) { return look().withHistory(path) }

func (s *survey) projectOf(path string) (string, bool) {
	if mount, ok := s.mountAround(path); ok {
		return mount, true
	}
	withSettings := ""
	// A repository of dotfiles does not make the home folder one project.
	for dir := path; !s.holdsHome(dir); dir = filepath.Dir(dir) {
		if s.isWorkTree(dir) || s.hasArchive(dir) {
			return dir, true
		}
		if withSettings == "" && s.exists(filepath.Join(dir, config.ProjectFile)) {
			withSettings = dir
		}
	}
	if withSettings != "" {
		return withSettings, true
	}
	return path, false
}

func (s *survey) withHistory(path string) (string, bool) {
	if mount, ok := s.mountAround(path); ok {
		return mount, true
	}
	if s.hasArchive(path) { // even the home folder, which earlier releases could mount
		return s.reached(path), true
	}
	inner, _ := s.projectOf(path)
	// What a project around it has under this path is the earlier folder's.
	isSuccessor := func(r record) bool { return r.archived && r.dir == inner }
	if !s.hasArchive(inner) && s.isWorkTree(inner) && slices.ContainsFunc(s.records(), isSuccessor) {
		return "", false
	}
	for dir, found := s.projectOf(path); found; dir, found = s.projectOf(filepath.Dir(dir)) {
		if s.hasArchive(dir) {
			// Agents keep worktrees among their own files, and each is a project.
			return s.reached(dir), dir == inner || !toolstate.Kept(dir)
		}
	}
	return "", false
}

func (s *survey) hasArchive(dir string) bool {
	if s.archiveIn(dir) != "" {
		return true
	}
	r, found := s.recordOf(dir)
	return found && r.archived
}

func (s *survey) holdsHome(dir string) bool {
	return dir == filepath.Dir(dir) || s.home != "" && proc.Within(s.home, dir)
}

// Refuse fails for a folder that is far more than one project, is keepfs's own, or holds keys.
func Refuse(dir string) error {
	why := ""
	switch {
	case dir == filepath.Dir(dir):
		why = "is the disk's root"
	case look().holdsHome(dir):
		why = "has your whole home folder"
	case proc.Within(dir, config.DataDir()):
		why = "is keepfs's own"
	case slices.ContainsFunc(toolstate.KeyFolders(), func(keys string) bool { return proc.Within(dir, proc.Physical(keys)) }):
		why = "holds keys that should have no second copy"
	default:
		return nil
	}
	return fmt.Errorf("cannot protect %s, which %s: cd into one project, or name it with -C DIR", text.Quote(dir), why)
}
