package project

import (
	"errors"
	"fmt"
	"syscall"

	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// DeadError means that a project is mounted, but its daemon is gone.
type DeadError struct{ Dir string }

func (e *DeadError) Error() string {
	dir := text.Quote(e.Dir)
	return fmt.Sprintf("the mount of %s is dead: its daemon has stopped serving it, so programs cannot use it. Its files are safe.\n"+
		"To go on: keepfs mount %s, then cd . in each shell there", dir, dir)
}

func explainDeath(dir string, err error) error {
	if errors.Is(err, syscall.ENOTCONN) || errors.Is(err, syscall.ECONNABORTED) || errors.Is(err, syscall.EPIPE) {
		return &DeadError{dir}
	}
	return err
}

// SilentError means that a project's daemon is there, but does not answer.
type SilentError struct {
	Dir    string
	Daemon proc.Process // zero if it cannot be seen
}

func (e *SilentError) Error() string {
	dir, pid := text.Quote(e.Dir), e.Daemon.PID
	switch {
	case pid == 0:
		return fmt.Sprintf("the daemon of %[1]s does not answer, so programs hang there. Its files are safe.\n"+
			"To go on: find 'keepfs serve' with ps, end it with kill -9, then keepfs mount %[1]s", dir)
	case e.Daemon.Stopped:
		return fmt.Sprintf("the daemon of %s (pid %d) has been stopped, so programs hang there. Its files are safe.\n"+
			"To go on: kill -CONT %[2]d", dir, pid)
	}
	return fmt.Sprintf("the daemon of %s (pid %d) does not answer, so programs hang there. Its files are safe.\n"+
		"If the machine is only busy, try again. If not: kill -9 %[2]d; keepfs mount %[1]s", dir, pid)
}
