package journal

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"syscall"
	"time"
)

// Finding is one fault in an archive.
type Finding struct {
	Problem    string
	Entry      uint64 // if it is about a version
	Path       string
	Repairable bool
	OfCopy     bool // it is in the private copy, which the next checkpoint makes anew
}

// VerifyReport is what Verify found.
type VerifyReport struct {
	Entries, Versions int
	Copies            int // of the private copy, which package checkpoint checks
	Findings          []Finding
	Orphans           []Entry // adopted, now or earlier
}

// Verify checks the log, the index and the kept files against each other and by checksum.
// With repair it mends what can be mended; it never removes a kept file.
func (a *Archive) Verify(repair bool) (VerifyReport, error) {
	a.careMu.Lock()
	defer a.careMu.Unlock()
	if a.staging > 0 {
		return VerifyReport{}, errRecovering
	}
	var report VerifyReport
	problems, logDamaged, err := a.checkRecords()
	if err != nil {
		return report, err
	}
	_, orphans, err := a.strays()
	if err != nil {
		return report, err
	}
	if len(orphans) > 0 {
		problems = append(problems, fmt.Sprintf("kept files without a record: %d", len(orphans)))
	}
	for _, problem := range problems {
		report.Findings = append(report.Findings, Finding{Problem: problem, Repairable: true})
	}
	if repair {
		if err := a.repairRecords(logDamaged); err != nil {
			return report, err
		}
	}
	if !a.readOnly {
		if err := a.hashSome(time.Now().Add(24 * time.Hour)); err != nil {
			return report, err
		}
	}
	return report, a.checkVersions(&report, repair)
}

// checkRecords looks for damaged lines in the log, and compares the index with one made anew.
func (a *Archive) checkRecords() (problems []string, logDamaged bool, err error) {
	a.indexMu.Lock()
	defer a.indexMu.Unlock()
	var end int64
	err = a.viewLocked(func(tx indexTx) error {
		sum, err := tx.summary()
		end = sum.Offset
		return err
	})
	if err != nil {
		return nil, false, err
	}
	problems = slices.Compact(a.findings)
	if !a.distrusted {
		a.findings = nil
	}
	reader := newLogReader(a.log, 0, end)
	for number := 1; ; number++ {
		_, _, err := reader.next()
		if errors.Is(err, io.EOF) && reader.offset == end {
			break
		} else if err != nil && !errors.Is(err, errBadLine) && !errors.Is(err, io.EOF) {
			return nil, false, err
		} else if err != nil {
			logDamaged = true
			problems = append(problems, fmt.Sprintf("line %d of the log is damaged", number))
		}
		if errors.Is(err, io.EOF) {
			break
		}
	}
	if logDamaged {
		return problems, true, nil
	}
	fresh, err := openMemoryIndex()
	if err != nil {
		return nil, false, err
	}
	defer fresh.close()
	if err := fresh.fold(newLogReader(a.log, 0, end)); err != nil {
		return nil, false, err
	}
	err = fresh.view(func(want indexTx) error {
		return a.index.view(func(got indexTx) error { return compareIndexes(want, got) })
	})
	if err != nil {
		problems = append(problems, "the index disagrees with the log")
	}
	return problems, false, nil
}

func compareIndexes(want, got indexTx) error {
	for _, name := range []string{entriesBucket, pathsBucket, sessionsBucket, runsBucket, marksBucket, eventsBucket} {
		wanted, found := want.bucket(name).Cursor(), got.bucket(name).Cursor()
		wantKey, wantValue := wanted.First()
		gotKey, gotValue := found.First()
		for wantKey != nil || gotKey != nil {
			if !bytes.Equal(wantKey, gotKey) || !bytes.Equal(wantValue, gotValue) {
				return errBadIndex
			}
			wantKey, wantValue = wanted.Next()
			gotKey, gotValue = found.Next()
		}
	}
	return nil
}

func (a *Archive) repairRecords(logDamaged bool) error {
	a.indexMu.Lock()
	a.inspect, a.findings = false, nil
	var err error
	if !logDamaged {
		err = a.rebuildIndex()
	}
	a.indexMu.Unlock()
	if logDamaged { // a sound index still has the lines that the log has lost
		err = a.compact(rewrite{})
	}
	if err != nil {
		return err
	}
	return a.sweep()
}

func (a *Archive) checkVersions(report *VerifyReport, repair bool) error {
	lost, sound := &removal{Why: Lost.String()}, soundPieces{}
	for first := uint64(1); ; {
		entries, err := a.Entries(Query{First: first, Limit: foldBatch})
		if err != nil {
			return err
		}
		if len(entries) == 0 {
			break
		}
		for _, e := range entries {
			first = e.ID + 1
			report.Entries++
			if !e.Has(Kept) {
				continue
			}
			report.Versions++
			if e.Has(Orphan) {
				report.Orphans = append(report.Orphans, e)
			}
			err := sound.check(a.openVersion(&e))
			if err == nil || errors.Is(err, syscall.EACCES) { // another user's file can only be renamed
				continue
			}
			missing := errors.Is(err, syscall.ENOENT)
			if missing {
				lost.Entries = append(lost.Entries, e.ID)
			}
			report.Findings = append(report.Findings, Finding{Problem: err.Error(), Entry: e.ID, Path: e.Path, Repairable: missing})
		}
	}
	if !repair || len(lost.Entries) == 0 {
		return nil
	}
	return a.noteDurably(record{Gone: lost})
}
