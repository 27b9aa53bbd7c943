//go:build linux

package main

import "testing"

// Long paths make a few hundred files fill several pages of the daemon's channel.
func TestARecoveryOfSeveralPages(t *testing.T) {
	w := newWorld(t)
	w.sh(`deep=tree$(printf '/%0200d' {1..17}); mkdir -p $deep; for n in {1..700}; do echo $n > $deep/$n; done; ln $deep/1 tree/link`)
	want := w.snapshot()
	w.mount()
	w.sh("rm -r tree")
	w.says(w.keepfs("undelete").output(), "Restored 701 files")
	w.is(want)
	w.says(w.sh("stat -c 'links: %h' tree/link").stdout, "links: 2")
}
