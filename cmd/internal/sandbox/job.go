//go:build linux

package sandbox

import (
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Available reports whether this system has sandboxes.
const Available = true

// Job is a command under a supervisor, seen from the process that the user started.
type Job struct {
	supervisor  int
	channel     *channel
	signals     chan os.Signal
	ownGroup    bool
	lent        bool // the command's group has the terminal
	interrupted bool
	outcome     Outcome
}

// Start runs spec with this process's standard input, output and error.
func Start(spec Spec) (*Job, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	j := &Job{signals: catchSignals(), ownGroup: typedAlone()}
	j.lent = j.ownGroup
	j.supervisor, j.channel, err = spawn([]string{self, SupervisorCommand}, 2)
	if err != nil {
		signal.Stop(j.signals)
		return nil, err
	}
	_ = j.channel.Encode(orders{Spec: spec, OwnGroup: j.ownGroup}) // Wait notices a dead supervisor
	return j, nil
}

// Wait passes signals to the command, and stops and resumes with it, until it ends.
func (j *Job) Wait() Outcome {
	updates := receive[update](j.channel)
	for {
		select {
		case sig := <-j.signals:
			j.forward(sig.(syscall.Signal))
		case u, ok := <-updates:
			if !ok {
				u = update{ended, killed("the supervisor was killed, so the command was ended too")}
			}
			if u.Stage == stopped {
				j.stop(u.Signal)
				continue
			}
			reclaimTerminal(j.lent)
			j.outcome = u.Outcome
			return j.outcome
		}
	}
}

func killed(problem string) Outcome {
	return Outcome{Ran: true, Status: 128 + int(syscall.SIGKILL), Problem: problem}
}

func (j *Job) forward(sig syscall.Signal) {
	r := request{Signal: sig}
	switch {
	case sig == syscall.SIGINT:
		j.interrupted = true
	case sig == syscall.SIGCONT && j.ownGroup && inForeground(0):
		j.lent, r.Foreground = true, true
	}
	j.channel.ask(r)
}

// stop shows the shell that the command has stopped.
func (j *Job) stop(cause syscall.Signal) {
	// After bg and then fg, the shell gives us the terminal without telling us.
	wantsTerminal := (cause == syscall.SIGTTIN || cause == syscall.SIGTTOU) && inForeground(0)
	if j.ownGroup && (wantsTerminal || leadsSession()) {
		j.forward(syscall.SIGCONT)
		return
	}
	j.lent = false
	_ = unix.Kill(unix.Getpid(), syscall.SIGSTOP)
}

// Close lets the supervisor go, and waits for it unless it stays for background processes.
func (j *Job) Close() {
	j.channel.close()
	if !j.outcome.Background {
		_, _, _ = reap(j.supervisor, 0)
	}
}

// DieIfInterrupted ends this process by SIGINT if Ctrl-C ended the command. A shell breaks out of a
// loop or a script only then, not for an exit status of 130.
func (j *Job) DieIfInterrupted() {
	signal.Stop(j.signals)
	close(j.signals)
	for sig := range j.signals {
		j.interrupted = j.interrupted || sig == syscall.SIGINT
	}
	if j.outcome.Signal == syscall.SIGINT && (j.interrupted || j.ownGroup) {
		_ = unix.Kill(unix.Getpid(), syscall.SIGINT)
		time.Sleep(time.Second) // another thread may be the one to take it
	}
}
