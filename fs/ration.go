//go:build linux

package fs

import (
	"slices"
	"time"
)

// Saves in place are skipped once one program has had this much of one file. Truncations never are.
const (
	maxWithoutPause = 20        // versions
	maxPerPeriod    = 256 << 20 // bytes, unless its first version is larger
)

// ration is what one program has had kept of a file that it saves in place.
type ration struct {
	group        Group
	since, last  time.Time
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

func (r *ration) allows(size int64) bool {
	return r.withoutPause < maxWithoutPause && (r.bytes == 0 || r.bytes+size <= maxPerPeriod)
}
