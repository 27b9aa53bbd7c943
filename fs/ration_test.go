//go:build linux

package fs

import "testing"

func TestARationLastsByNewBytesAndByReading(t *testing.T) {
	const mib = 1 << 20
	for name, c := range map[string]struct {
		size, written int64
		versions      int
	}{
		"small edits of a large file":   {128 * mib, mib / 4, 257},
		"small edits of a huge file":    {8192 * mib, mib / 4, 5},
		"a file that is all new":        {128 * mib, 128 * mib, 3},
		"one that is too long to check": {64 * 1024 * mib, 0, 1},
	} {
		var r ration
		for ; r.allowance(c.size) != 0; r.versions++ {
			r.spend(c.size, c.written)
		}
		if r.versions != c.versions {
			t.Errorf("%s: %d versions are kept, not %d", name, r.versions, c.versions)
		}
	}
}
