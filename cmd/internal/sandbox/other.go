//go:build !linux

package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"github.com/keepfs/keepfs/cmd/internal/text"
)

// Available reports whether this system has sandboxes.
const Available = false

// Job is a command that runs unconfined.
type Job struct {
	command *exec.Cmd
	signals chan os.Signal
}

// Start prepares to run spec with this process's standard input, output and error.
func Start(spec Spec) (*Job, error) {
	if spec.Sandbox != Off {
		return nil, ErrNoSandbox
	}
	command := exec.Command(spec.Argv[0], spec.Argv[1:]...)
	command.Dir, command.Env = spec.Dir, spec.Env
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	j := &Job{command, make(chan os.Signal, 8)}
	signal.Notify(j.signals, os.Interrupt, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGHUP)
	return j, nil
}

// Wait runs the command to its end.
func (j *Job) Wait() Outcome {
	name := text.Quote(j.command.Args[0])
	switch err := j.command.Start(); {
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return Outcome{Status: 127, Problem: name + ": command not found"}
	case err != nil:
		return Outcome{Status: 126, Problem: fmt.Sprintf("cannot run %s: %v", name, err)}
	}
	go func() {
		for sig := range j.signals {
			if sig == syscall.SIGTERM || sig == syscall.SIGHUP { // the terminal sends the others to it too
				_ = j.command.Process.Signal(sig)
			}
		}
	}()
	_ = j.command.Wait() // its state says how it ended
	outcome := Outcome{Ran: true, Sandbox: Off, Status: j.command.ProcessState.ExitCode()}
	if status, ok := j.command.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		outcome.Status, outcome.Signal = 128+int(status.Signal()), status.Signal()
	}
	return outcome
}

// Close gives signals their default action again.
func (j *Job) Close() {
	signal.Stop(j.signals)
	close(j.signals)
}

// DieIfInterrupted leaves it to the exit status to say so.
func (*Job) DieIfInterrupted() {}

// Supervise fails: without a mount or a sandbox there is nothing to supervise.
func Supervise(string, func(Spec) ([]int, error)) error { return ErrNoSandbox }

// Init fails, as Supervise does.
func Init(string) error { return ErrNoSandbox }

// Forward finds no sandbox to forward from.
func Forward([]string) (status int, forwarded bool) { return 0, false }

// Unprotected lists nothing, since no sandbox singles anything out.
func (Spec) Unprotected() []string { return nil }

// IsSettings finds nothing to refuse.
func IsSettings(string) bool { return false }

// Probe fails for every kind.
func Probe(Kind) error { return ErrNoSandbox }

// ProbeNesting fails, as Probe does.
func ProbeNesting() error { return ErrNoSandbox }

// LandlockGaps lists nothing.
func LandlockGaps() []string { return nil }
