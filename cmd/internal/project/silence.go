package project

import (
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// A call may take any time, as long as the daemon answers a question that needs no work.
const (
	askAfter    = 500 * time.Millisecond
	silentAfter = 3500 * time.Millisecond
)

// whileAnswering waits for call, which uses the mount on dir, unless its daemon falls silent. The
// call then stays behind: the kernel would not let it be cancelled.
func whileAnswering[Result any](dir string, call func() (Result, error)) (Result, error) {
	var result, nothing Result
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = call()
		done <- err
	}()
	for {
		select {
		case err := <-done:
			return result, err
		case <-time.After(askAfter):
		}
		if !answers(dir) && len(done) == 0 {
			mount, _ := MountOf(dir)
			daemon, _ := proc.Daemon(mount)
			return nothing, &SilentError{dir, daemon}
		}
	}
}

// answers reports whether the disk that holds path answers in time, if only with an error.
func answers(path string) bool {
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		askDisk(path)
	}()
	select {
	case <-answered:
		return true
	case <-time.After(silentAfter):
		return false
	}
}

// Silence returns a SilentError for each silent daemon, if one of paths cannot be reached.
func Silence(paths []string) error {
	mounts := slices.DeleteFunc(proc.Mounts(), func(m proc.Mount) bool { return !m.IsProject() })
	if len(mounts) == 0 {
		return nil
	}
	var probes sync.WaitGroup
	hangs := make([]bool, len(paths))
	for i, path := range paths {
		probes.Go(func() { hangs[i] = !answers(path) })
	}
	reached := make(chan struct{})
	go func() {
		probes.Wait()
		close(reached)
	}()
	select {
	case <-reached: // the usual case, which leaves other projects' daemons alone
		return nil
	case <-time.After(askAfter / 2):
	}
	// A path may lead into any project, by a link.
	var others sync.WaitGroup
	silent := make([]error, len(mounts))
	for i, mount := range mounts {
		others.Go(func() {
			if !answers(mount.Dir) {
				daemon, _ := proc.Daemon(mount)
				silent[i] = &SilentError{mount.Dir, daemon}
			}
		})
	}
	<-reached
	if !slices.Contains(hangs, true) {
		return nil
	}
	others.Wait()
	return errors.Join(silent...)
}
