package checkpoint

import (
	"time"

	"github.com/keepfs/keepfs/journal"
)

// Verify checks the private copy, adds its faults to report, and has the next checkpoint make the
// damaged copies anew.
func Verify(archive *journal.Archive, report *journal.VerifyReport) error {
	private, err := archive.PrivateCopy()
	if err != nil {
		return err
	}
	defer private.Close()
	at, exists := private.Manifest()
	if !exists {
		return nil
	}
	m, err := readManifestAt(at)
	if err != nil {
		return err
	}
	if m.damaged {
		report.Findings = append(report.Findings, journal.Finding{Problem: "the private copy's manifest is damaged", OfCopy: true})
	}
	var damaged []uint64
	for n := range m.root.all {
		if n.slot == 0 || n.isLink() { // a link changes with the project's file
			continue
		}
		report.Copies++
		if private.Check(n.slot, n.size, n.sum) != nil || differsFromUnchanged(archive, private, n, time.Time{}) {
			damaged = append(damaged, n.slot)
			report.Findings = append(report.Findings, journal.Finding{Problem: "its private copy is damaged", Path: n.path, OfCopy: true})
		}
	}
	if len(damaged) > 0 {
		_ = private.Distrust(damaged) // a read-only disk has no next checkpoint, and on a full one this is said again
	}
	return nil
}

// differsFromUnchanged reports whether n's copy, if it has no checksum, is not like its file, which has not changed.
func differsFromUnchanged(archive *journal.Archive, private *journal.PrivateCopy, n *node, deadline time.Time) bool {
	if n.sum != (journal.Sum{}) || n.racy {
		return false
	}
	live, err := openAt(archive.Root(), n.path)
	if err != nil {
		return false
	}
	defer live.Close()
	same, err := startsWithCopy(private, live, n, deadline)
	info, infoErr := journal.InfoAt(archive.Root(), n.path)
	return !same && err == nil && infoErr == nil && n.matches(&info)
}

// checkCopies gives up the damaged copies of the files that are still as they were. It also spends a
// moment on those that have no checksum: format 1's, and clones that there was no time to read.
func (t *taking) checkCopies() {
	damaged, end := t.private.Distrusted(), time.Now().Add(time.Second/4)
	for n := range t.m.root.all {
		if n.slot == 0 || n.isLink() {
			continue
		}
		sound := !damaged[n.slot]
		if sound && n.sum == (journal.Sum{}) && !isPast(end) && !isPast(t.Deadline) {
			if sum := t.private.SumOf(n.slot, n.size, t.Deadline); sum != n.sum {
				sound = !differsFromUnchanged(t.archive, t.private, n, t.Deadline)
				n.sum, t.changed = sum, true
			}
		}
		if !sound {
			t.spent, t.changed = append(t.spent, n.slot), true
			n.held, n.state = held{}, pending
		}
	}
}
