//go:build linux

package fs

import (
	"fmt"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// spinFor is how long a lone worker looks for the next request before it sleeps.
	spinFor = 60 * time.Microsecond
	// loadLasts is how long a look at the machine's load holds.
	loadLasts = 20 * time.Millisecond
)

// spinner spares a worker its sleep between one program's requests, while a processor is free.
// On a crowded one, it is the sleeper that the kernel lets in first.
type spinner struct {
	looked  atomic.Int64 // at the load, in Unix nanoseconds
	crowded atomic.Bool
}

// await returns once device has a request, or it is time to sleep.
func (s *spinner) await(device int) {
	start := time.Now()
	if time.Duration(start.UnixNano()-s.looked.Load()).Abs() > loadLasts {
		s.looked.Store(start.UnixNano())
		s.crowded.Store(runnableThreads() > runtime.NumCPU())
	}
	ready := []unix.PollFd{{Fd: int32(device), Events: unix.POLLIN}}
	for !s.crowded.Load() && time.Since(start) < spinFor {
		if n, _ := unix.Poll(ready, 0); n > 0 {
			return
		}
		_, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) // the caller may need this processor
	}
}

// runnableThreads returns how many the machine has at this instant, or 0 if it does not say.
func runnableThreads() (threads int) {
	load, _ := os.ReadFile("/proc/loadavg")
	var average float64
	_, _ = fmt.Sscanf(string(load), "%f %f %f %d/", &average, &average, &average, &threads)
	return threads
}
