//go:build linux

package sandbox

import (
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// inForeground reports whether fd is the controlling terminal, and this process's group has it.
func inForeground(fd int) bool {
	group, err := unix.IoctlGetUint32(fd, unix.TIOCGPGRP)
	return err == nil && int(group) == unix.Getpgrp()
}

// typedAlone reports whether this process is a whole foreground job. Then the command gets a process
// group of its own, as from a shell, so that "kill 0" there does not end the run too.
// In a pipeline or a script it stays in ours, so that the others keep the terminal too.
func typedAlone() bool {
	return unix.Getpgrp() == unix.Getpid() && inForeground(0) && inForeground(1)
}

// leadsSession reports whether no shell stands above this process to resume it after a stop.
func leadsSession() bool {
	session, _ := unix.Getsid(0)
	return session == unix.Getpid()
}

// giveTerminal makes group the foreground job. It fails only when there is no terminal to give.
func giveTerminal(group int) {
	if terminal, err := os.Open("/dev/tty"); err == nil {
		defer terminal.Close()
		_ = unix.IoctlSetPointerInt(int(terminal.Fd()), unix.TIOCSPGRP, group)
	}
}

// reclaimTerminal takes the terminal back if it was lent, or was left to a group that has ended.
func reclaimTerminal(lent bool) {
	group, err := unix.IoctlGetUint32(0, unix.TIOCGPGRP)
	if lent || err == nil && unix.Kill(-int(group), 0) == unix.ESRCH {
		signal.Ignore(syscall.SIGTTOU)
		giveTerminal(unix.Getpgrp())
	}
}
