package project

import (
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/journal"
)

// Earlier releases began every archive of checkpoints in the data folder, also for a project on an
// encrypted volume. Such an archive is retired: it becomes that of a folder beside the project which is
// gone, so its versions can still be had, and the project starts a new one on the volume.

// leaks reports whether r's project is on an encrypted volume, and its archive is not, although the user
// has not asked for that.
func (s *survey) leaks(r record) bool {
	return r.archived && r.was == "" && s.startsInside(r.dir, false)
}

// mustRetire reports whether the archive of dir leaks, and no mount or run is using it.
func mustRetire(dir string) bool {
	s := look()
	if _, mounted := s.mountAround(dir); mounted || !s.wouldLeak(dir) || isGone(dir) {
		return false
	}
	r, _ := s.recordOf(dir)
	return s.leaks(r) && !hasLiveRun(r)
}

// retire records what has changed in dir, drops its private copy, and parts it from its archive.
func retire(dir string) error {
	err := InPassing(dir, func(c *Client) error {
		if !look().leaks(c.project) { // another command came first
			return nil
		}
		if err := c.DropCopy(); err != nil {
			return err
		}
		r := c.project
		r.dir, r.id, r.was = filepath.Join(filepath.Dir(dir), r.name), "", dir
		if err := proc.WriteWhole(filepath.Join(r.archive(), recordFile), 0o644, []byte(r.String())); err != nil {
			return err
		}
		remounts := Remounts()
		_ = os.RemoveAll(r.note("")) // they are only hints, and about the folder
		if i := slices.IndexFunc(remounts, func(m Remount) bool { return m.Dir == r.dir }); i >= 0 {
			return Remount{dir, remounts[i].AllowOther}.Remember()
		}
		return nil
	})
	if errors.Is(err, journal.ErrNoArchive) { // another command has just retired it
		return nil
	}
	return err
}

// Retired returns the paths that reach the archives which the project dir has retired.
func Retired(dir string) (dirs []string) {
	for _, r := range readRecords() {
		if r.archived && r.was == dir {
			dirs = append(dirs, r.dir)
		}
	}
	return dirs
}
