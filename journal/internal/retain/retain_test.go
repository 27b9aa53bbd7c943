package retain

import (
	"slices"
	"testing"
	"time"
)

// history numbers versions from 1, each a nanosecond after the last.
func history(versions ...Version) []Version {
	for i := range versions {
		versions[i].ID, versions[i].Time = uint64(i+1), int64(i+1)
	}
	return versions
}

func of(rank Rank, size int64) Version { return Version{Rank: rank, Size: size, Cost: size} }

func pin(v Version) Version {
	v.Pinned = true
	return v
}

func TestChoose(t *testing.T) {
	const plenty = 1 << 40
	upTo := func(id int64) time.Time { return time.Unix(0, id+1) }
	everyRank := func() []Version {
		return history(of(Missing, 9), of(Loss, 9), of(Edit, 9), of(Edit, 9), of(Edit, 9), of(Spare, 9), of(Generated, 9), of(Noise, 9))
	}
	for name, test := range map[string]struct {
		versions []Version
		policy   Policy
		want     []uint64 // in order
		pinned   int
	}{
		"an empty policy takes nothing":        {everyRank(), Policy{}, nil, 0},
		"age spares only a missing file":       {everyRank(), Policy{Before: upTo(3)}, []uint64{3, 2}, 0},
		"a typed age spares no rank":           {everyRank(), Policy{Before: upTo(2), Explicit: true}, []uint64{2, 1}, 0},
		"a pin holds against all":              {history(pin(of(Noise, 9)), of(Missing, 9)), Policy{All: true}, []uint64{2}, 1},
		"a pin holds against a cap":            {history(pin(of(Noise, 9)), of(Edit, 9)), Policy{OverCap: 1}, []uint64{2}, 1},
		"noise goes first, though it is newer": {everyRank(), Policy{OverCap: 1}, []uint64{8}, 0},
		"a cap takes no young loss":            {everyRank(), Policy{OverCap: plenty}, []uint64{8, 7, 6, 3, 4, 5}, 0},
		"a cap takes an old loss last":         {everyRank(), Policy{OverCap: plenty, Before: upTo(1)}, []uint64{8, 7, 6, 3, 4, 5, 1}, 0},
		"a typed cap spares no rank":           {everyRank(), Policy{OverCap: plenty, Explicit: true}, []uint64{8, 7, 6, 3, 4, 5, 2, 1}, 0},
		"what age frees counts as space":       {history(of(Edit, 9), of(Edit, 9)), Policy{Before: upTo(1), OverCap: 9}, []uint64{1}, 0},
		"slack takes more edits": {
			history(of(Edit, 9), of(Edit, 9), of(Edit, 9), of(Edit, 9)), Policy{OverCap: 1, Slack: 10}, []uint64{1, 2}, 0},
		"slack takes no loss": {
			history(of(Missing, 99), of(Edit, 9)), Policy{OverCap: 1, Slack: 10, Before: upTo(1)}, []uint64{2}, 0},
		"the newest edits stay while losses alone are over the cap": {
			history(of(Edit, 9), of(Loss, 900), of(Edit, 9), of(Noise, 1)), Policy{OverCap: 800, Slack: 10}, []uint64{4, 1}, 0},
		"small work stays if a large file has to go anyway": {
			history(of(Loss, 5), of(Edit, 5), of(Loss, 900)), Policy{OverCap: 100, Explicit: true}, []uint64{3}, 0},

		"a disk that others have filled takes nothing small": {everyRank(), Policy{ForDisk: plenty, Before: upTo(1)}, nil, 0},
		"a disk takes no small edit, even if that would do":  {history(of(Edit, 9)), Policy{ForDisk: 1}, nil, 0},
		"a disk takes many small generated files": {
			history(of(Edit, 9), of(Generated, Large/2), of(Generated, Large/2)), Policy{ForDisk: 2 * Large}, []uint64{2, 3}, 0},
		"a disk takes large edits, the oldest first": {
			history(of(Loss, Large), of(Edit, Large), of(Edit, 2*Large)), Policy{ForDisk: 1}, []uint64{2}, 0},
		"a disk takes an old loss if that ends the shortage": {
			history(of(Missing, Large), of(Edit, Large)), Policy{ForDisk: 2 * Large, Before: upTo(1)}, []uint64{2, 1}, 0},
		"a disk takes no possible loss in vain": {
			history(of(Missing, Large), of(Loss, Large), of(Edit, Large)), Policy{ForDisk: 4 * Large, Before: upTo(1)}, []uint64{3}, 0},
		"old versions make room for the files that can fit": {
			history(of(Edit, Large), of(Edit, Large), of(Edit, Large)), Policy{ForCopies: []int64{1, Large + 1, plenty}}, []uint64{1, 2}, 0},
		"none goes for a file that cannot fit": {history(of(Edit, Large)), Policy{ForCopies: []int64{plenty}}, nil, 0},
	} {
		taken, pinned := Choose(test.versions, nil, test.policy)
		var got []uint64
		for _, v := range taken {
			got = append(got, v.ID)
		}
		if !slices.Equal(got, test.want) || pinned != test.pinned {
			t.Errorf("%s: it takes %v, and spares %d for a pin", name, got, pinned)
		}
	}
}

func TestASharedPartIsFreedWithItsLastHolder(t *testing.T) {
	sharing := func(rank Rank, parts ...uint32) Version {
		return Version{Rank: rank, Size: Large, Cost: 1, Shares: parts}
	}
	versions := history(sharing(Edit, 0, 1), sharing(Edit, 0), sharing(Edit), sharing(Loss, 1))
	taken, _ := Choose(versions, []int64{100, 1000}, Policy{OverCap: 50})
	if len(taken) != 2 || taken[0].Freed != 1 || taken[1].Freed != 101 {
		t.Errorf("it takes %+v", taken)
	}
}
