package journal

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

// writeBehind has the disk write while the cores are still making so many files, which leaves little
// for sync to wait for. stop returns any failure, since the disk reports each only once.
func (s *Stage) writeBehind(files int) (stop func() error) {
	const pause = 50 * time.Millisecond
	stopped, failure := make(chan struct{}), make(chan error, 1)
	go func() {
		var err error
		defer func() { failure <- err }()
		for err == nil && s.syncsAtOnce(files) {
			select {
			case <-stopped:
				return
			case <-time.After(pause):
				err = s.archive.attempt("stage: write behind", func() error { return sys.SyncDisk(s.dir) })
			}
		}
	}()
	return func() error {
		close(stopped)
		return <-failure
	}
}

func (s *Stage) syncsAtOnce(files int) bool { return syncsWholeDisk(files) && len(s.beside) == 0 }

// sync keeps a power cut from leaving a half-written file in the project.
func (s *Stage) sync(files []*stagedItem) error {
	if s.syncsAtOnce(len(files)) {
		return sys.SyncDisk(s.dir)
	}
	for _, file := range files {
		item := s.unpack(file)
		if _, failed := s.Failed[item.Path]; item.IsRegular() && !failed {
			if err := s.at(item.staged, Location.sync); err != nil {
				return err
			}
		}
	}
	err := sys.Drain(s.dir)
	for _, dir := range slices.Compact(slices.Sorted(maps.Values(s.beside))) {
		err = errors.Join(err, sys.Drain(dir))
	}
	return err
}
