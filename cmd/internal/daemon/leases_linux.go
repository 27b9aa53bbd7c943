package daemon

import (
	"slices"
	"sync"
	"time"
)

// How long a run that has been promised the mount may take to begin, and an unmount to happen.
const (
	promiseLasts = 3 * time.Second
	leavingLasts = time.Second
)

// leases decide when a mount that a run made is no longer needed.
type leases struct {
	mu        sync.Mutex
	temporary bool
	runs      int
	promises  []time.Time
	leaving   time.Time
}

func (l *leases) isTemporary() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.temporary
}

func (l *leases) hold(forGood bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if time.Since(l.leaving) < leavingLasts {
		return false
	}
	if forGood {
		l.temporary = false
	} else {
		l.promises = append(l.promises, time.Now())
	}
	return true
}

func (l *leases) take() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.runs++
	l.promises = l.promises[min(len(l.promises), 1):]
}

func (l *leases) giveBack() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.runs--
}

func (l *leases) makeTemporary() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.temporary = true
}

func (l *leases) unneeded() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.unneededLocked()
}

func (l *leases) unneededLocked() bool {
	l.promises = slices.DeleteFunc(l.promises, func(made time.Time) bool { return time.Since(made) > promiseLasts })
	return l.temporary && l.runs == 0 && len(l.promises) == 0
}

// leave reports whether the mount is unneeded, and then promises it to nobody for a moment.
func (l *leases) leave() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.unneededLocked() {
		return false
	}
	l.leaving = time.Now()
	return true
}
