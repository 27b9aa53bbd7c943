package daemon

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/project"
)

// pruner is the daemon's side of retention.
type pruner struct {
	changed atomic.Bool // the archive has, since the last look

	// These belong to the goroutine that calls run.
	looked    time.Time
	restUntil time.Time
	stored    int64 // before the last prune

	running sync.Mutex // held by run

	mu          sync.Mutex // guards the rest
	cancel      context.CancelFunc
	interrupted time.Time
}

// run calls prune, unless the mount is about to end.
func (p *pruner) run(prune func(context.Context) error) error {
	const unmountTakes = 5 * time.Second
	p.running.Lock()
	defer p.running.Unlock()
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	p.mu.Lock()
	p.cancel = cancel
	ending := time.Since(p.interrupted) < unmountTakes
	p.mu.Unlock()
	if ending {
		return nil
	}
	return prune(ctx)
}

// interrupt ends a prune that is under way, which would keep the mount busy.
func (p *pruner) interrupt() {
	p.mu.Lock()
	p.interrupted = time.Now()
	if p.cancel != nil {
		p.cancel()
	}
	p.mu.Unlock()
	p.running.Lock()
	defer p.running.Unlock()
}

// pruneIfDue is called every second. The prune asks git, which goes through the mount, so it is a
// process of its own.
func (s *server) pruneIfDue() error {
	const lookEvery = time.Minute
	p := &s.pruner
	if time.Now().Before(p.restUntil) || !p.changed.Swap(false) && time.Since(p.looked) < lookEvery {
		return nil
	}
	p.looked = time.Now()
	pressure, err := s.archive.Pressure(project.RetentionOf(s.settings), nil)
	// The prune reads the settings anew, and by those it may have nothing to do.
	triedInVain := pressure.Stored == p.stored && time.Since(p.restUntil) < time.Hour
	needed := pressure.Due || project.Drifted(p.stored, pressure.Stored, s.settings) // it also notes the size
	if err != nil || !needed || triedInVain {
		return err
	}
	mount, err := s.ownMount()
	if err != nil {
		return nil //nolint:nilerr // the mount is on its way out
	}
	return p.run(func(ctx context.Context) error {
		command := exec.CommandContext(ctx, "/proc/self/exe", project.PruneArguments(mount.Dir)...)
		command.Args[0], command.Dir, command.SysProcAttr = os.Args[0], "/", &syscall.SysProcAttr{Setsid: true}
		command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) } // with its git
		output, err := command.CombinedOutput()
		if ctx.Err() != nil {
			return nil
		}
		p.stored, p.restUntil = pressure.Stored, time.Now().Add(4*time.Since(p.looked))
		if _, gone := s.ownMount(); err == nil || gone != nil {
			return nil
		}
		return fmt.Errorf("prune: %w: %s", err, bytes.TrimSpace(output))
	})
}
