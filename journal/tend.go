//go:build linux

package journal

import (
	"errors"
	"time"
)

// Retention is how long and how much an archive keeps by itself.
type Retention struct {
	MaxAge  time.Duration `json:"max_age"`
	MaxSize int64         `json:"max_size"`
}

// Policy returns the prune that r asks for now.
func (r Retention) Policy() Policy {
	return Policy{Before: time.Now().Add(-r.MaxAge), MaxSize: r.MaxSize, Retention: true}
}

// Flush syncs the paths of the files lost so far. A mount calls it every second.
func (a *Archive) Flush() error {
	a.syncMu.Lock()
	defer a.syncMu.Unlock()
	return a.syncUrgent()
}

// Tend does a mount's background work for about a second: it folds the log into the index and,
// while the project is quiet, checksums kept files. It reports whether all is done.
func (a *Archive) Tend() (idle bool, err error) {
	const quietAfter, foldAfter = 2 * time.Second, 16 << 20
	a.mu.Lock()
	quiet, end := time.Since(a.lastChange) > quietAfter, a.logSize
	a.mu.Unlock()
	a.careMu.Lock()
	defer a.careMu.Unlock()
	if a.staging > 0 || !quiet && end-a.tended < foldAfter {
		return false, nil
	}
	if end != a.tended {
		a.tended = end
		_, err = a.summary()
	}
	if !quiet || err != nil {
		return false, err
	}
	a.fillReserve(reserveInUse)
	if err := a.hashSome(time.Now().Add(time.Second / 2)); err != nil || len(a.hasher.queue) > 0 || a.logEnd() != end {
		return false, err
	}
	a.indexMu.Lock()
	unused := a.index != nil && time.Since(a.index.used) > quietAfter && (!a.index.inMemory || a.lowDisk() == 0)
	a.indexMu.Unlock()
	if unused {
		a.closeIndex() // its mapped pages count as the daemon's memory
	}
	return unused, nil
}

// Retain applies r if the archive is over its limits. Since that reads every entry, it does so at
// most once an hour, or again once the archive has grown by a hundredth of its cap.
func (a *Archive) Retain(r Retention) error {
	a.careMu.Lock()
	defer a.careMu.Unlock()
	if a.entryCount() == 1 || a.readOnly {
		return nil
	}
	o, err := a.Overview(time.Now())
	policy := r.Policy()
	if err != nil || o.Entries == 0 || o.Stored <= r.MaxSize && !o.Oldest.Before(policy.Before) && a.lowDisk() == 0 {
		return err
	}
	sum, err := a.summary()
	last := sum.Retained
	if err != nil || last.Limits == r && time.Since(last.Time).Abs() < time.Hour && o.Stored-last.Left <= min(r.MaxSize, o.Total)/100 {
		return err
	}
	report, err := a.prune(policy, true)
	if errors.Is(err, ErrRecovering) {
		return nil
	} else if err != nil {
		return err
	}
	return a.note(record{Retained: &retained{time.Now(), r, report.Left}})
}
