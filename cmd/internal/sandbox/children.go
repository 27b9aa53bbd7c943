//go:build linux

package sandbox

import (
	"os"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// childChange is a child that stopped or ended.
type childChange struct {
	pid    int
	status unix.WaitStatus
}

// reap waits for the child pid, or with -1 for any.
func reap(pid, options int) (int, unix.WaitStatus, error) {
	for {
		var status unix.WaitStatus
		if got, err := unix.Wait4(pid, &status, options, nil); err != unix.EINTR {
			return got, status, err
		}
	}
}

// watchChildren reports on this process's children, and closes when it has none.
func watchChildren() <-chan childChange {
	changes := make(chan childChange)
	go func() {
		defer close(changes)
		for {
			pid, status, err := reap(-1, unix.WUNTRACED)
			if err != nil {
				return
			}
			changes <- childChange{pid, status}
		}
	}()
	return changes
}

func reapAll() {
	for range watchChildren() {
	}
}

// killDescendants kills a subreaper's children, and theirs as they fall to it, until none is left.
func killDescendants(changes <-chan childChange) {
	for {
		for _, pid := range childrenOf(os.Getpid()) {
			_ = unix.Kill(pid, syscall.SIGKILL)
		}
		select {
		case _, ok := <-changes:
			if !ok {
				return
			}
		case <-time.After(50 * time.Millisecond):
		}
	}
}

func childrenOf(parent int) []int {
	var children []int
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		if process, ok := proc.Find(pid); ok && process.Parent == parent {
			children = append(children, pid)
		}
	}
	return children
}
