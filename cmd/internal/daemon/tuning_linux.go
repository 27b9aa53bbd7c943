package daemon

import (
	"os/exec"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// startTuned starts command with the scheduling that suits a daemon, where the kernel allows it.
func startTuned(command *exec.Cmd) error {
	runtime.LockOSThread() // a child inherits these from the thread that starts it
	defer runtime.UnlockOSThread()
	const usual = 0
	defer tuneThread(usual, usual)
	// Go's monitor thread naps for 20 µs while a program is busy, and waking it that often slows a
	// mount by a sixth. A short time slice gets the daemon in sooner on a busy machine, though
	// for no greater share of it.
	tuneThread(time.Millisecond, 100*time.Microsecond)
	return command.Start()
}

// tuneThread sets how late this thread's timers may be and, from Linux 6.12 on, its time slice.
func tuneThread(timerSlack, slice time.Duration) {
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(timerSlack), 0, 0, 0)
	if scheduling, err := unix.SchedGetAttr(0, 0); err == nil && scheduling.Policy == unix.SCHED_NORMAL {
		scheduling.Runtime = uint64(slice)
		_ = unix.SchedSetAttr(0, scheduling, 0)
	}
}
