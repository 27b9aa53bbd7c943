//go:build linux

package fs

import (
	"slices"
	"time"

	"github.com/keepfs/keepfs/journal"
)

// Saves in place are skipped once one program has had this much of one file. Truncations never are.
const (
	maxWithoutPause = 20        // versions
	maxPerPeriod    = 256 << 20 // new bytes, besides its first version
)

// readingShare is how many bytes that a save has to read, while its program waits, count as one new one.
const readingShare = 128

// ration is what one program has had kept of a file that it saves in place.
type ration struct {
	group        Group
	since, last  time.Time
	versions     int
	withoutPause int
	bytes        int64
	excused      *event // its skipped save is on record, and stands for those that follow without a pause
}

// rationOf returns the ration of group, which is beginning a save.
func (v *versions) rationOf(group Group) *ration {
	const maxRations = 32
	v.rations = slices.DeleteFunc(v.rations, func(r *ration) bool { return time.Since(r.since) > period })
	i := slices.IndexFunc(v.rations, func(r *ration) bool { return r.group == group })
	r := &ration{group: group, since: time.Now()}
	if i >= 0 {
		r = v.rations[i]
	} else {
		v.rations = append(v.rations[max(len(v.rations)-maxRations, 0):], r)
	}
	if time.Since(r.last) >= pause {
		r.withoutPause, r.excused = 0, nil
	}
	return r
}

// allowance returns how many new bytes the next version of a file of size may take: none, some, or
// journal.NoLimit.
func (r *ration) allowance(size int64) int64 {
	left := maxPerPeriod - r.bytes
	switch {
	case r.versions == 0:
		return journal.NoLimit
	case r.withoutPause >= maxWithoutPause, left < size/readingShare:
		return 0
	}
	return max(left, 0)
}

// spend counts a try to keep a file of size, which has written so many new bytes.
func (r *ration) spend(size, written int64) {
	if r.versions > 0 {
		r.bytes += max(written, size/readingShare)
	}
}
