package retain

import (
	"maps"
	"testing"
	"time"
)

// history returns versions of one path, numbered from first, under a file of the size today.
func history(first uint64, today int64, sizes ...int64) []Version {
	var versions []Version
	for i, size := range sizes {
		id := first + uint64(i)
		versions = append(versions, Version{ID: id, Path: first, Time: int64(id), Size: size, Cost: size + 1, Today: today, Rank: Middle})
	}
	return versions
}

func TestChoose(t *testing.T) {
	const all = 1 << 40
	junk := []Version{{ID: 50, Time: 50, Cost: 5, Rank: Generated}, {ID: 51, Time: 51, Cost: 1, Rank: Noise}}
	pin := func(versions []Version) []Version {
		versions[0].Pinned = true
		return versions
	}
	for name, test := range map[string]struct {
		versions []Version
		policy   Policy
		want     map[uint64]Reason
		pinned   int
	}{
		"an empty policy takes nothing": {append(history(1, 9, 9, 9, 9), junk...), Policy{}, nil, 0},
		"age takes every rank":          {history(1, 0, 9, 9, 9), Policy{Before: time.Unix(0, 3)}, map[uint64]Reason{1: Old, 2: Old}, 0},
		"a pin holds against all":       {pin(history(1, 0, 9, 9)), Policy{All: true}, map[uint64]Reason{2: Asked}, 1},
		"noise goes first, though it is the newest": {
			append(history(1, 9, 9, 9, 9), junk...), Policy{Free: 1}, map[uint64]Reason{51: IsNoise}, 0},
		"generated versions go before work": {
			append(history(1, 9, 9, 9, 9), junk...), Policy{Free: 6}, map[uint64]Reason{50: IsGenerated, 51: IsNoise}, 0},
		"the costliest of the middle goes first": {
			append(history(1, 5, 5, 5, 5), history(10, 90, 90, 90, 99, 90)...), Policy{Free: 1}, map[uint64]Reason{12: InTheMiddle}, 0},
		"the first and the newest stay": {
			history(1, 9, 9, 9, 9, 9), Policy{Free: all}, map[uint64]Reason{2: InTheMiddle, 3: InTheMiddle}, 0},
		"an empty version is not the newest": {history(1, 0, 9, 9, 0), Policy{Free: all}, map[uint64]Reason{3: InTheMiddle}, 0},
		"a database stays when a new one takes its name": {
			history(1, 9, 500, 900, 8, 9), Policy{Free: all}, map[uint64]Reason{3: InTheMiddle}, 0},
		"what age frees counts as space": {
			history(1, 9, 9, 9, 9, 9), Policy{Before: time.Unix(0, 2), Free: 10}, map[uint64]Reason{1: Old}, 0},
		"an explicit limit takes a missing file last": {
			append(history(1, 0, 900), history(10, 50, 50)...), Policy{Free: 1, Explicit: true}, map[uint64]Reason{10: AtAnEnd}, 0},
		"small work stays if a large file has to go anyway": {
			append(history(1, 0, 900), history(10, 5, 5)...), Policy{Free: 100, Explicit: true}, map[uint64]Reason{1: OfAMissedOne}, 0},
	} {
		taken, pinned := Choose(test.versions, test.policy)
		got := map[uint64]Reason{}
		for _, v := range taken {
			got[v.ID] = v.Why
		}
		if !maps.Equal(got, test.want) || pinned != test.pinned {
			t.Errorf("%s: it takes %v, and spares %d for a pin", name, got, pinned)
		}
	}
}
