//go:build linux

package fs

import (
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// spinFor is how long a lone worker looks for the next request before it sleeps.
	spinFor = 60 * time.Microsecond
	// A yield that lasts crowdedAfter has given the processor to some other program for its whole turn.
	crowdedAfter = 500 * time.Microsecond
	// restFactor bounds the share of the time that such turns can cost.
	restFactor = 30
)

// spinner spares a worker its sleep between one program's requests, while a processor is free.
// On a crowded one it is the sleeper that the kernel lets in first.
type spinner struct {
	restUntil atomic.Int64 // in Unix nanoseconds
}

// await returns once device has a request, or it is time to sleep.
func (s *spinner) await(device int) {
	start := time.Now()
	if start.UnixNano() < s.restUntil.Load() {
		return
	}
	ready := []unix.PollFd{{Fd: int32(device), Events: unix.POLLIN}}
	var spent time.Duration
	for spent < spinFor {
		if n, _ := unix.Poll(ready, 0); n > 0 {
			break
		}
		_, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) // the caller may need this processor
		spent = time.Since(start)
	}
	if spent > crowdedAfter {
		s.restUntil.Store(start.Add(min(restFactor*spent, time.Second)).UnixNano())
	}
}
