package daemon

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
)

// standby is the process that takes a mount over if its daemon dies. A mount has one while it serves
// a run, since a sandboxed command cannot move to a new mount.
type standby struct {
	mu      sync.Mutex
	process *exec.Cmd // nil if there is none
	orders  *gob.Encoder
	gone    chan struct{} // closed once the process has ended
	release func()
}

// standbyOrders are all that a successor must know. Each replaces the one before.
type standbyOrders struct {
	Options Options
	Device  string
	Outside string // the archive's folder, if it is not in the project
	Runs    map[int]*project.Lease
}

// keepStandby starts, replaces or ends the standby as the runs require, and brings it up to date.
func (s *server) keepStandby() error {
	b := &s.standby
	b.mu.Lock()
	defer b.mu.Unlock()
	runs := s.callers.allRuns()
	wanted := len(runs) > 0 && !isClosed(s.stopping)
	if b.process != nil && (!wanted || isClosed(b.gone)) {
		_ = b.process.Process.Kill() // it may have ended
		b.release()
		b.process = nil
	}
	if !wanted {
		return nil
	}
	if b.process == nil {
		if err := s.startStandby(); err != nil {
			return fmt.Errorf("start a standby: %w", err)
		}
	}
	return b.orders.Encode(standbyOrders{Options{Temporary: s.leases.isTemporary(), AllowOther: s.allowOther}, s.device, s.archive.Outside(), runs})
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (s *server) startStandby() error {
	mount, err := s.ownMount()
	if err != nil {
		return err
	}
	// Opened anew, or it would share this process's lock.
	bare, err := os.Open(journal.Location{Dir: s.archive.Root()}.ProcPath())
	if err != nil {
		return err
	}
	defer bare.Close()
	files, release, err := s.mount.HandOver()
	if err != nil {
		return err
	}
	// This very program, even if it has been upgraded since.
	process := exec.Command("/proc/self/exe", StandbyCommand, mount.Dir)
	process.Args[0], process.Dir, process.SysProcAttr = os.Args[0], "/", &syscall.SysProcAttr{Setsid: true}
	process.Stderr, process.ExtraFiles = os.Stderr, append([]*os.File{bare}, files...)
	pipe, err := process.StdinPipe()
	if err == nil {
		err = process.Start()
	}
	if err != nil {
		release()
		return err
	}
	b, gone := &s.standby, make(chan struct{})
	b.process, b.orders, b.gone, b.release = process, gob.NewEncoder(pipe), gone, release
	go func() {
		_ = process.Wait() // being killed is its usual end
		close(gone)
	}()
	return nil
}

// StandBy waits for the daemon that started this process to die, and then serves its mount of dir.
func StandBy(dir string) error {
	_ = os.WriteFile("/proc/self/comm", []byte("keepfs"), 0)
	var files []*os.File // the bare folder, and those of fs.Options.TakeOver
	for fd := 3; fd < 6; fd++ {
		unix.CloseOnExec(fd)
		files = append(files, os.NewFile(uintptr(fd), "inherited"))
	}
	var orders standbyOrders
	for news := gob.NewDecoder(os.Stdin); ; {
		var next standbyOrders
		if news.Decode(&next) != nil {
			break
		}
		orders = next
	}
	if orders.Device == "" {
		return errors.New("only a daemon can start this command")
	}
	logger := loggerFor(dir)
	logger.Print("the daemon has died during a run, so its standby takes over")
	return serve(dir, orders.Options, &inheritance{orders, files[0], files[1:]}, logger, func(Opened) {})
}

// inheritance is a mount to take over.
type inheritance struct {
	standbyOrders
	bare  *os.File
	files []*os.File
}

// openArchive opens it beneath the mount. Programs wait meanwhile, so it soon gives up.
func (i *inheritance) openArchive() (*journal.Archive, error) {
	defer i.bare.Close()
	beneath := journal.Location{Dir: int(i.bare.Fd())}.ProcPath() + "/."
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		archive, err := journal.Open(beneath, journal.Options{Create: true, Outside: i.Outside})
		if !errors.Is(err, journal.ErrBusy) || time.Since(start) > 3*time.Second {
			return archive, err
		}
	}
}

// resumeRuns gives the runs their leases back, before any request is served.
func (s *server) resumeRuns(runs map[int]*project.Lease) {
	for pid, run := range runs {
		s.beginRun(pid, *run)
		s.warn(s.archive.BeginRun(run.Run)) // the record may have died with the daemon
		go func() {
			<-s.ready
			s.warn(s.keepStandby())
			awaitEnd(pid)
			s.endRun(pid)
		}()
	}
}

func awaitEnd(pid int) {
	fd, err := unix.PidfdOpen(pid, 0)
	if err == nil {
		defer unix.Close(fd)
	}
	for _, alive := proc.Find(pid); alive; _, alive = proc.Find(pid) {
		const milliseconds = 1000 // without a descriptor, this only sleeps
		if ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, milliseconds); ready > 0 {
			return
		}
	}
}
