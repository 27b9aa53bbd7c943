//go:build linux

package sandbox

import (
	"errors"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// A signal to the whole job reaches the init twice: directly, and passed on by the Job.
	// The init waits this long for the direct one, and remembers it for that long.
	directSignalWait   = 20 * time.Millisecond
	directSignalMemory = 500 * time.Millisecond

	// Children that end this soon after the command, such as an agent's servers, are waited for.
	stragglerWait = 250 * time.Millisecond
)

// Init is the init process. It returns once the command and all its descendants have gone.
func Init(arg string) error {
	signals := outlastJob()
	supervisor, o, err := acceptOrders(arg)
	if err != nil {
		return err
	}
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return err
	}
	// A signal from "pkill keepfs" must not look like one to the whole job.
	_ = os.WriteFile("/proc/self/comm", []byte(InitCommand), 0)
	supervisor.tell(update{Stage: starting})
	for len(signals) > 0 {
		<-signals // too early for the command, which must get the Job's copy
	}

	pid, err := startCommand(o)
	if cannot, ok := errors.AsType[*execError](err); ok {
		supervisor.tell(update{Stage: started})
		supervisor.tell(update{ended, Outcome{Status: cannot.status(), Problem: cannot.Error()}})
		return nil
	}
	if err != nil {
		supervisor.tell(update{refused, Outcome{Problem: err.Error()}})
		return nil
	}
	unix.Close(o.Stderr)
	dropInherited()
	supervisor.tell(update{Stage: started})

	p := initProcess{supervisor: supervisor, command: pid, ownGroup: o.OwnGroup, direct: map[os.Signal]time.Time{}}
	p.serve(signals)
	return nil
}

type initProcess struct {
	supervisor *channel
	command    int // 0 once it has ended
	ownGroup   bool
	direct     map[os.Signal]time.Time // when each signal last came directly
	outcome    *Outcome                // until it is told
}

func (p *initProcess) serve(signals <-chan os.Signal) {
	requests, children := receive[request](p.supervisor), watchChildren()
	due := make(chan request)
	var stragglers <-chan time.Time
	for {
		select {
		case sig := <-signals:
			p.direct[sig] = time.Now()
		case r, ok := <-requests:
			if !ok {
				// The mounts were leased to the supervisor, and may go at any moment.
				killDescendants(children)
				return
			}
			time.AfterFunc(directSignalWait, func() { due <- r })
		case r := <-due:
			p.deliver(r)
		case child, ok := <-children:
			switch {
			case !ok:
				p.tellOutcome(false)
				return
			case child.pid != p.command:
			case child.status.Stopped():
				p.supervisor.tell(update{stopped, Outcome{Signal: child.status.StopSignal()}})
			default:
				p.command, p.outcome = 0, new(outcomeOf(child.status))
				stragglers = time.After(stragglerWait)
			}
		case <-stragglers:
			_, _ = unix.Setsid() // the shell's job ends here; we lead no group
			p.tellOutcome(true)
		}
	}
}

// deliver sends a signal to the command, unless it came to it as a member of the job.
func (p *initProcess) deliver(r request) {
	if p.command == 0 {
		return
	}
	group, _ := unix.Getpgid(p.command)
	toWholeJob := time.Since(p.direct[r.Signal]) < directSignalMemory
	if r.Foreground {
		giveTerminal(p.command)
	}
	switch {
	case group == p.command && (toWholeJob || p.ownGroup && r.Signal == syscall.SIGCONT):
		_ = unix.Kill(-group, r.Signal)
	case group != unix.Getpgrp() || !toWholeJob:
		_ = unix.Kill(p.command, r.Signal)
	}
}

func (p *initProcess) tellOutcome(background bool) {
	if p.outcome != nil {
		p.outcome.Background = background
		p.supervisor.tell(update{ended, *p.outcome})
		p.outcome = nil
	}
}

func outcomeOf(status unix.WaitStatus) Outcome {
	if status.Signaled() {
		return Outcome{Ran: true, Status: 128 + int(status.Signal()), Signal: status.Signal()}
	}
	return Outcome{Ran: true, Status: status.ExitStatus()}
}
