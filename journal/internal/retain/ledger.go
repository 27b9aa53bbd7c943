package retain

// ledger counts what is freed as versions go. A shared part is freed with its last holder.
type ledger struct {
	sizes   []int64
	holders []int32 // of each shared part
	freed   int64
}

func newLedger(versions []Version, shared []int64) ledger {
	l := ledger{sizes: shared, holders: make([]int32, len(shared))}
	for i := range versions {
		for _, part := range versions[i].Shares {
			l.holders[part]++
		}
	}
	return l
}

// release lets v go, and returns how many bytes that frees.
func (l *ledger) release(v *Version) int64 {
	freed := v.Cost
	for _, part := range v.Shares {
		if l.holders[part]--; l.holders[part] == 0 {
			freed += l.sizes[part]
		}
	}
	l.freed += freed
	return freed
}

// hold takes back a release.
func (l *ledger) hold(v *Version) {
	l.freed -= v.Cost
	for _, part := range v.Shares {
		if l.holders[part]++; l.holders[part] == 1 {
			l.freed -= l.sizes[part]
		}
	}
}
