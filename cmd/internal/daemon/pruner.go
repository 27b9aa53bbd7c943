package daemon

import (
	"context"
	"sync"
	"sync/atomic"
	"time"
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
