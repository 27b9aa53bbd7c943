package daemon

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/fs"
	"github.com/keepfs/keepfs/journal"
)

// Serve mounts dir, calls ready, and returns once it has been unmounted.
func Serve(dir string, options Options, logger *log.Logger, ready func(Opened)) error {
	return serve(dir, options, nil, logger, ready)
}

// serve is Serve, of a new mount unless one is inherited.
func serve(dir string, options Options, inherited *inheritance, logger *log.Logger, ready func(Opened)) error {
	settings, err := config.LoadUser()
	if err != nil { // a slip must not leave a project bare at login, or its mount dead after a crash
		logger.Print(err)
	}
	raiseLimits()
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, unix.SIGINT, unix.SIGTERM, unix.SIGHUP)
	signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE) // whoever was listening may have gone
	s := &server{
		callers: newCallers(), settings: settings, log: logger, since: time.Now(), allowOther: options.AllowOther,
		ready: make(chan struct{}), stopping: make(chan struct{}),
	}
	if options.Temporary {
		s.leases.makeTemporary()
		s.leases.hold(false)
	}
	if inherited != nil {
		s.archive, err = inherited.openArchive()
	} else {
		s.archive, err = project.OpenToMount(dir)
	}
	if err != nil {
		return err
	}
	var pressure journal.Pressure
	// However the mount ends, and after the archive is closed.
	defer func(umask int) {
		unix.Umask(umask)
		if _, err := project.FindMount(dir); errors.Is(err, project.ErrNotMounted) {
			project.Rest(dir)
			if pressure.Due || project.SizeOutdated(dir, pressure.Stored, settings) {
				project.StartPrune(dir)
			}
		}
	}(unix.Umask(0))
	stays := inherited == nil && project.ArchiveStays(dir) // before the mount covers the folder
	if err := s.start(dir, inherited); err != nil {
		return errors.Join(err, s.archive.Close())
	}
	ready(s.opened(stays))

	var background sync.WaitGroup
	background.Go(func() { s.everySecond(s.keepBooks) })
	background.Go(func() { s.everySecond(s.maintain) })
	background.Go(func() { s.everySecond(s.keepStandby) })
	background.Go(func() { s.everySecond(s.pruneIfDue) })
	s.waitForUnmount(signals)
	close(s.stopping)
	s.warn(s.keepStandby())
	s.warn(s.mount.Stop())
	s.pruner.interrupt()
	background.Wait()
	s.sessions.Lock()
	defer s.sessions.Unlock()
	pressure, err = s.archive.Pressure(project.RetentionOf(settings), nil)
	return errors.Join(err, s.archive.Close())
}

// raiseLimits sheds the limits of whoever started the daemon, as far as it may. It opens, writes
// and computes for every program in the project.
func raiseLimits() {
	const manyFiles = 1 << 20 // the kernel's usual most
	for resource, wanted := range map[int]uint64{unix.RLIMIT_NOFILE: manyFiles, unix.RLIMIT_FSIZE: unix.RLIM_INFINITY, unix.RLIMIT_CPU: unix.RLIM_INFINITY} {
		var limit unix.Rlimit
		if unix.Getrlimit(resource, &limit) != nil {
			continue
		}
		for _, most := range []uint64{limit.Max, max(limit.Max, wanted)} { // the second takes root
			_ = unix.Setrlimit(resource, &unix.Rlimit{Cur: most, Max: most})
		}
	}
}

func (s *server) start(dir string, inherited *inheritance) (err error) {
	if err := s.archive.Mounted(); err != nil {
		return fmt.Errorf("write to the archive: %w", err)
	}
	// Workers wait in the kernel, each on one of Go's processors. With none to spare, Go's monitor
	// would keep taking them back.
	const busy, spare = 8, 4
	runtime.GOMAXPROCS(min(runtime.NumCPU(), busy) + spare)
	var takeOver []*os.File
	if inherited != nil {
		takeOver, s.device = inherited.files, inherited.Device
		s.resumeRuns(inherited.Runs)
	}
	s.mount, err = fs.New(dir, s.archive, fs.Options{
		Callers: s.callers, Control: s.converse, Log: s.log,
		Exclude: s.settings.ExcludeIn(dir), MaxCopy: s.settings.MaxCopy.Bytes, AllowOther: s.allowOther, TakeOver: takeOver,
	})
	if err != nil {
		return err
	}
	if inherited == nil {
		mount, err := project.FindMount(dir)
		s.warn(err) // it serves all the same, until the kernel hangs up
		s.device = mount.Device
	}
	close(s.ready)
	return nil
}

func (s *server) opened(archiveStays bool) Opened {
	if s.archive.Created() && archiveStays {
		return Opened{NewArchive: s.archive.Name()}
	}
	overview, _ := s.archive.Overview(time.Now()) // damage is for the commands that read the archive to report
	return Opened{Orphans: overview.Orphans}
}

// converse answers one command, and clears up after it however it ends.
func (s *server) converse(conn io.ReadWriteCloser, tid uint32) {
	defer conn.Close()
	<-s.ready
	if !s.sessions.TryRLock() {
		return
	}
	defer s.sessions.RUnlock()
	select {
	case <-s.stopping:
		return
	default:
	}
	over := make(chan struct{})
	defer close(over)
	go func() {
		select {
		case <-s.stopping:
			conn.Close()
		case <-over:
		}
	}()
	v := &visit{server: s, caller: s.callers.identify(tid)}
	s.warn(project.Answer(conn, s.archive, v))
	s.warn(v.FinishRecovery(journal.Recovered{}))
	v.EndRun()
}

func (s *server) everySecond(work func() error) {
	last := ""
	for ticks := time.Tick(time.Second); ; {
		select {
		case <-s.stopping:
			return
		case <-ticks:
		}
		if err := work(); err != nil && err.Error() != last { // a full disk fails every time
			last = err.Error()
			s.warn(err)
		}
	}
}

func (s *server) keepBooks() error {
	s.callers.forget()
	return errors.Join(s.mount.Settle(), s.archive.Flush())
}

func (s *server) maintain() error {
	defer s.heap.trim()
	folded, err := s.archive.Maintain()
	if folded {
		s.pruner.changed.Store(true)
	}
	return err
}

// ownMount fails with ErrNotMounted only if the mount is gone for certain.
func (s *server) ownMount() (proc.Mount, error) {
	for range 2 { // before Linux 5.8, a list that is read while it changes may skip a mount
		mounts, err := proc.ReadMounts()
		if err != nil || len(mounts) == 0 || s.device == "" {
			return proc.Mount{}, errors.Join(errors.New("the mounts cannot be seen"), err)
		}
		for _, mount := range mounts {
			if mount.Device == s.device && mount.Root == "/" {
				return mount, nil
			}
		}
	}
	return proc.Mount{}, project.ErrNotMounted
}

// waitForUnmount returns once the mount has left this process's view. The kernel alone would not
// say so while a sandbox or container still has a copy of it.
func (s *server) waitForUnmount(signals <-chan os.Signal) {
	changes := mountChanges()
	for ticks := time.Tick(time.Second); ; {
		signalled := false
		select {
		case <-s.mount.Done():
			return
		case <-signals:
			s.leases.makeTemporary()
			signalled = true
		case <-changes:
		case <-ticks:
		}
		mount, err := s.ownMount()
		if errors.Is(err, project.ErrNotMounted) {
			return
		}
		if err != nil || !signalled && !s.leases.unneeded() {
			continue
		}
		// Those in a sandbox of their own would not make the unmount fail.
		if users := proc.Above(mount); len(users) == 0 && s.leases.leave() {
			_ = unmount(mount.Dir, false) // if it is busy after all, the next tick tries again
		} else if signalled {
			s.log.Printf("%s is in use by %s: it will be unmounted once it is idle", text.Quote(mount.Dir), users)
		}
	}
}

// mountChanges returns a channel that is told when anything is mounted or unmounted.
func mountChanges() <-chan struct{} {
	changes := make(chan struct{}, 1)
	fd, err := unix.Open("/proc/self/mountinfo", unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	go func() {
		for {
			if _, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLPRI}}, -1); err == nil {
				changes <- struct{}{}
			}
		}
	}()
	return changes
}
