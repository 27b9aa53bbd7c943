package journal

import (
	"cmp"
	"errors"
	"math"
	"time"
)

// Retention is how long and how much an archive keeps by itself. A limit of zero is none.
type Retention struct {
	MaxAge  time.Duration `json:"max_age"`
	MaxSize int64         `json:"max_size"`
}

// Policy returns the prune that r asks for now.
func (r Retention) Policy() Policy {
	policy := Policy{MaxSize: cmp.Or(r.MaxSize, NoLimit), Retention: true}
	if r.MaxAge > 0 {
		policy.Before = time.Now().Add(-r.MaxAge)
	}
	return policy
}

// Flush syncs the paths of the files lost so far. A mount calls it every second.
func (a *Archive) Flush() error {
	a.syncMu.Lock()
	defer a.syncMu.Unlock()
	return a.syncUrgent()
}

// maintenance is what Maintain remembers between calls. a.careMu guards it.
type maintenance struct {
	logSize  int64 // when it was last folded
	folded   time.Time
	entries  uint64 // when retention was last applied
	retained time.Time
}

// Maintain does a mount's background work, and is to be called every second: it folds the log into the index,
// applies r and, while the project is quiet, checksums kept files.
func (a *Archive) Maintain(r Retention) (err error) {
	const quietAfter, foldAfter, foldEvery, retainEvery = 2 * time.Second, 16 << 20, 10 * time.Second, time.Minute
	a.mu.Lock()
	quiet, end, entries := time.Since(a.lastChange) > quietAfter, a.logSize, a.nextEntry
	a.mu.Unlock()
	a.careMu.Lock()
	defer a.careMu.Unlock()
	last := &a.maintenance
	if a.staging > 0 {
		return nil
	}
	if quiet && entries != last.entries || time.Since(last.retained) > retainEvery {
		last.entries, last.retained = entries, time.Now()
		err = a.retain(r)
	}
	// Whatever is left unfolded, the next query has to wait for.
	due := quiet || time.Since(last.folded) > foldEvery || end-last.logSize > foldAfter
	if end == last.logSize {
		last.folded = time.Now()
	} else if due {
		last.logSize, last.folded = end, time.Now()
		_, foldErr := a.summary()
		err = errors.Join(err, foldErr)
	}
	if !quiet || err != nil {
		return err
	}
	a.fillReserve(reserveInUse)
	if err := a.hashSome(time.Now().Add(time.Second / 4)); err != nil || len(a.hasher.queue) > 0 || a.logEnd() != end {
		return err
	}
	a.indexMu.Lock()
	unused := a.index != nil && time.Since(a.index.used) > quietAfter && (!a.index.inMemory || a.lowDisk() == 0)
	a.indexMu.Unlock()
	if unused {
		a.closeIndex() // its mapped pages count as the daemon's memory
	}
	return nil
}

// Retain applies r, if the archive is over its limits.
func (a *Archive) Retain(r Retention) error {
	a.careMu.Lock()
	defer a.careMu.Unlock()
	return a.retain(r)
}

func (a *Archive) retain(r Retention) error {
	if a.unused() || a.readOnly || a.staging > 0 {
		return nil
	}
	policy := r.Policy()
	var sum summary
	expired := false
	err := a.view(func(tx indexTx) (err error) {
		sum, err = tx.summary()
		if err != nil {
			return err
		}
		return tx.eachEntry(0, func(oldest *Entry) bool {
			expired = oldest.Time.Before(policy.Before)
			return false
		})
	})
	limit := cmp.Or(max(r.MaxSize, 0), math.MaxInt64)
	if err != nil || !expired && sum.Stored <= limit && a.lowDisk() == 0 {
		return err
	}
	// A prune reads every entry. A large archive that has to stay over its limits gets one an
	// hour, and another each time it has grown by a hundredth of its cap.
	_, disk := a.diskSpace()
	large, last := sum.Entries > foldBatch, sum.Retained
	if large && last.Limits == r && time.Since(last.Time).Abs() < time.Hour && sum.Stored-last.Left <= min(limit, disk)/100 {
		return nil
	}
	report, err := a.prune(policy, true)
	if err != nil || !large {
		return err
	}
	return a.note(record{Retained: &retained{time.Now(), r, report.Left}})
}
