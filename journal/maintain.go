package journal

import "time"

// Flush syncs the paths of the files lost so far. A mount calls it every second.
func (a *Archive) Flush() error {
	a.syncMu.Lock()
	defer a.syncMu.Unlock()
	return a.syncUrgent()
}

// maintenance is what Maintain remembers between calls. a.careMu guards it.
type maintenance struct {
	logSize int64 // when it was last folded
	folded  time.Time
}

// Maintain does a mount's background work, and is to be called every second: it cuts large copies into
// pieces, folds the log into the index and, while the project is quiet, checksums kept files.
// It reports whether it has folded anything.
func (a *Archive) Maintain() (folded bool, err error) {
	const quietAfter, foldAfter, foldEvery = 2 * time.Second, 16 << 20, 10 * time.Second
	a.mu.Lock()
	quiet, end := time.Since(a.lastChange) > quietAfter, a.logSize
	a.mu.Unlock()
	a.careMu.Lock()
	defer a.careMu.Unlock()
	last := &a.maintenance
	if a.staging > 0 {
		return folded, nil
	}
	if err := a.cutSome(time.Now().Add(time.Second * 3 / 4)); err != nil {
		return folded, err
	}
	// Whatever is left unfolded, the next query has to wait for.
	due := quiet || time.Since(last.folded) > foldEvery || end-last.logSize > foldAfter
	if end == last.logSize {
		last.folded = time.Now()
	} else if due {
		last.logSize, last.folded, folded = end, time.Now(), true
		_, err = a.summary()
	}
	if !quiet || err != nil {
		return folded, err
	}
	a.fillReserve(reserveInUse)
	if err := a.hashSome(time.Now().Add(time.Second / 4)); err != nil || len(a.hasher.queue) > 0 || a.logEnd() != end {
		return folded, err
	}
	a.indexMu.Lock()
	unused := a.index != nil && time.Since(a.index.used) > quietAfter && (!a.index.inMemory || a.lowDisk() == 0)
	a.indexMu.Unlock()
	if unused {
		a.closeIndex() // its mapped pages count as the daemon's memory
	}
	return folded, nil
}
