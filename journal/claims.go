package journal

import (
	"cmp"
	"slices"
	"time"
)

// Some versions may be somebody's only copy, but ordinary work makes their like without end: a
// build's earlier outputs, the packs that git gc replaces, a database's copies. They get the
// benefit of the doubt as far as a budget goes.

// claim is what a version may be worth.
type claim struct {
	worth  worth
	pinned bool
}

// grantClaims grants claims, the smallest first, and their pins only if withPins.
func grantClaims(versions []version, budget int64, withPins bool) {
	var claimants []*version
	for i, v := range slices.Backward(versions) {
		if !v.pinned && (v.claim.worth > v.worth || v.claim.pinned) {
			claimants = append(claimants, &versions[i])
		}
	}
	slices.SortStableFunc(claimants, func(x, y *version) int { return cmp.Compare(x.cost, y.cost) })
	for _, v := range claimants {
		if budget -= v.cost; budget < 0 {
			return
		}
		v.worth, v.pinned = max(v.worth, v.claim.worth), v.claim.pinned && withPins
	}
}

// favourNewestRepeats counts the last day's newest repeated copies as recent. One of them may be
// the database from before a bad migration.
func favourNewestRepeats(versions []version, budget int64) {
	since := time.Now().Add(-grace).UnixNano()
	for i, v := range slices.Backward(versions) {
		if v.worth == repeated && v.time > since && v.cost <= budget {
			versions[i].worth, budget = recent, budget-v.cost
		}
	}
}
