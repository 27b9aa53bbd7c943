//go:build linux

package main

import "testing"

func TestARewindToANamedCheckpointCutsARunningProcessInTwo(t *testing.T) {
	eachWay(t, func(w *world, _ bool) {
		w.sh(`echo old > older; keepfs checkpoint`)
		w.sh(`exec 3>> log 4>> older 5<> page
			echo before >&3; echo before >&4; echo before >&5; echo k > key; chmod 600 key
			keepfs checkpoint good
			echo after >&3; echo after >&4; echo AFTER 1<> page; chmod 666 key`)
		w.keepfs("restore", "--exact", "--at", "good")
		w.holds("log", "before\n")
		w.holds("older", "old\nbefore\n")
		w.holds("page", "before\n")
		w.says(w.sh("stat -c %a key").stdout, "600")
	})
}
