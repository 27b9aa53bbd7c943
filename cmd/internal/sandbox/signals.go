//go:build linux

package sandbox

import (
	"os"
	"os/signal"
	"syscall"
)

// catchSignals delivers the signals that are meant for the command, and more, in place of their
// default action. One that is ignored, as under nohup, stays so, for the command to inherit.
func catchSignals(more ...os.Signal) chan os.Signal {
	caught := make(chan os.Signal, 32)
	for _, sig := range append(more,
		syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2,
		syscall.SIGALRM, syscall.SIGTSTP, syscall.SIGCONT, syscall.SIGWINCH,
	) {
		if !signal.Ignored(sig) {
			signal.Notify(caught, sig)
		}
	}
	return caught
}

// outlastJob is catchSignals for a helper, which must neither end nor stop with the shell's job.
func outlastJob() chan os.Signal {
	return catchSignals(syscall.SIGTTIN, syscall.SIGTTOU)
}
