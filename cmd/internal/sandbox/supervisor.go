//go:build linux

package sandbox

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// Supervise is the supervisor process. It calls lease, which returns the daemons' process ids, before
// it starts the command. It returns once the command and all its descendants have gone and the Job is closed.
func Supervise(arg string, lease func(Spec) ([]int, error)) error {
	outlastJob()
	job, o, err := acceptOrders(arg)
	if err != nil {
		return err
	}
	s := supervisor{job: job, jobPID: os.Getppid(), orders: o}
	// Orphans come to us, and so remain our descendants, by which the daemon knows a run's events.
	err = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
	var daemons []int
	if err == nil {
		daemons, err = lease(o.Spec)
	}
	if err == nil && o.Sandbox != Off {
		s.commands, err = listenForCommands()
	}
	if err != nil {
		job.tell(update{refused, Outcome{Status: 1, Problem: err.Error()}})
		return nil
	}

	if o.Sandbox != Off {
		defer makePlaceholders(o.Protected).removeUnused()
		s.policy = newPolicy(o.Spec)
		s.orders.Shielded = []int{s.jobPID}
		for _, leader := range append(daemons, os.Getpid()) {
			s.orders.Shielded = append(s.orders.Shielded, leader, -leader)
		}
	}
	if refusal := s.launch(); refusal != nil {
		job.tell(update{refused, *refusal})
	} else {
		_, _ = unix.Setsid() // out of reach of what is sent to the shell's job; we lead no group
		dropInherited()
		if s.commands != nil {
			go serveCommands(s.commands, s.orders.Spec)
		}
		s.relay()
	}
	if s.commands != nil {
		_ = s.commands.Close() // from here on, reapAll would take their exit statuses
	}
	reapAll()
	if s.spareTemp != "" {
		_ = os.RemoveAll(s.spareTemp)
	}
	return nil
}

type supervisor struct {
	job       *channel
	jobPID    int
	orders    orders
	policy    policy
	init      *channel
	updates   <-chan update
	commands  *net.UnixListener // nil without a sandbox
	spareTemp string
}

// launch starts the command in the first sandbox that works, or returns why it did not.
// Trying a sandbox is the only sure probe.
func (s *supervisor) launch() *Outcome {
	var refusals []Refusal
	for _, kind := range s.orders.Sandbox.candidates() {
		s.orders.Sandbox = kind
		switch err := s.startInit(); {
		case err == nil:
			return nil
		case kind == Off || errors.Is(err, errInterrupted):
			return &Outcome{Status: 1, Problem: err.Error()}
		default:
			refusals = append(refusals, Refusal{kind, err.Error()})
		}
	}
	return &Outcome{Status: 1, Refusals: refusals}
}

var errInterrupted = errors.New("interrupted before the command started")

// startInit returns once the init has tried to start the command.
func (s *supervisor) startInit() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	o, argv := s.orders, []string{self, InitCommand}
	if o.Sandbox != Off {
		o.Env = SetVariable(SetVariable(o.Env, KindVariable, string(o.Sandbox)), socketVariable, s.commands.Addr().String())
	}
	switch o.Sandbox {
	case Bwrap:
		covers, descriptors := coverOptions()
		for _, fd := range descriptors {
			defer unix.Close(fd)
		}
		argv, err = bwrapCommand(s.policy, "/", covers, argv)
		if err != nil {
			return err
		}
	case Landlock:
		s.prepareLandlock(&o)
	}

	// Bubblewrap's complaints are kept from the user, for whom another sandbox may work.
	fd, err := unix.MemfdCreate("complaints", unix.MFD_CLOEXEC)
	if err != nil {
		return err
	}
	complaints := os.NewFile(uintptr(fd), "complaints")
	defer complaints.Close()
	o.Stderr, err = unix.Dup(2)
	if err != nil {
		return err
	}
	defer unix.Close(o.Stderr)
	pid, init, err := spawn(argv, fd)
	if err != nil {
		return err
	}
	_ = init.Encode(o) // a dead init shows below
	s.init, s.updates = init, receive[update](init)

	if _, ok := <-s.updates; !ok {
		init.close()
		return failure(pid, complaints)
	}
	if o.Sandbox == Bwrap {
		// What is left of bubblewrap only waits, holding the command's output open. We adopt the init.
		_ = unix.Kill(pid, syscall.SIGKILL)
	}
	if u := <-s.updates; u.Stage == refused {
		init.close()
		return errors.New(u.Problem)
	}
	return nil
}

// failure explains why the process that should have become an init ended.
func failure(pid int, complaints io.ReaderAt) error {
	_, status, _ := reap(pid, 0)
	if slices.Contains([]syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP}, status.Signal()) {
		return errInterrupted
	}
	said, _ := io.ReadAll(io.NewSectionReader(complaints, 0, 1024))
	if len(said) == 0 {
		return fmt.Errorf("it ended with status %d", outcomeOf(status).Status)
	}
	return errors.New(strings.TrimPrefix(strings.TrimSpace(string(said)), "bwrap: "))
}

// prepareLandlock works around the folders that Landlock cannot grant whole, or says that it cannot.
func (s *supervisor) prepareLandlock(o *orders) {
	var withheld []string
	o.Granted, withheld = landlockPaths(s.policy, o.Protected)
	for _, archive := range o.Archives {
		fmt.Fprintf(os.Stderr, "keepfs: Landlock cannot make %s read-only, so only its permissions keep the command from destroying it.\n", text.Quote(archive))
	}
	if daemons := daemonsInUse(); len(daemons) > 0 && slices.Contains(LandlockGaps(), socketGap) {
		fmt.Fprintf(os.Stderr, "keepfs: this kernel's Landlock cannot hide the agent's daemon in %s, which runs commands outside the sandbox. "+
			"An agent that keepfs run starts directly is told not to use it.\n", text.Quote(daemons[0]))
	}
	for _, dir := range o.Allowed {
		if slices.Contains(withheld, dir) {
			fmt.Fprintf(os.Stderr, "keepfs: %s holds keepfs's own files or your keys, so Landlock allows only the folders and files already in it.\n", text.Quote(dir))
		}
	}
	if temp := resolve(os.TempDir()); len(temp) > 0 && !proc.WithinAny(temp[0], o.Granted) {
		s.spareTemp, _ = os.MkdirTemp("", "keepfs-run-")
		if s.spareTemp != "" {
			o.Granted = append(o.Granted, s.spareTemp)
			o.Env = SetVariable(o.Env, "TMPDIR", s.spareTemp)
		}
	}
}

// relay carries messages between the Job and the init, until the command has ended and the Job closed.
func (s *supervisor) relay() {
	closed := make(chan struct{})
	go func() {
		for r := range receive[request](s.job) {
			s.init.ask(r)
		}
		// If the command still runs, then keepfs run was killed, and nobody is watching it.
		s.init.ask(request{Signal: syscall.SIGHUP})
		s.init.ask(request{Signal: syscall.SIGCONT})
		close(closed)
	}()

	last := killed("the command's parent process was killed")
	last.Background = true
	for u := range s.updates {
		if u.Stage == ended {
			last = u.Outcome
			break
		}
		s.job.tell(u)
	}
	last.Sandbox = s.orders.Sandbox
	s.job.tell(update{ended, last})

	// A Job that stopped with the command must wake, though only the command was resumed or killed.
	for {
		select {
		case <-closed:
			return
		case <-time.After(100 * time.Millisecond):
			if os.Getppid() == s.jobPID {
				_ = unix.Kill(s.jobPID, syscall.SIGCONT)
			}
		}
	}
}
