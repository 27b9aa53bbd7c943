//go:build linux

package main

import (
	"fmt"
	"slices"
	"testing"
)

func TestCommandsAtOnceAreEventsOfTheirOwn(t *testing.T) {
	w := mountedWith(t, "for d in a b c d; do mkdir $d; for f in {1..25}; do echo $d$f > $d/$f; done; done")
	before := w.snapshot()
	w.sh(`set -m; rm -r a & sed -i s/b/B/ b/* & tee c/* <<< new & sh -c 'mv d e; chmod 600 e/*' &
		for i in 1 2 3; do keepfs verify && keepfs prune --older-than 1h || exit; done; wait`)
	events := w.rows("log")
	if len(events) != 4 {
		t.Fatalf("the events are %+v", events)
	}
	for _, event := range slices.Backward(events) {
		w.keepfs("undo", fmt.Sprint(event.ID))
	}
	w.is(before)
}

func TestRenamingFoldersUnderWritersLosesNothing(t *testing.T) {
	w := mountedWith(t, "mkdir -p top/{x,y}; for f in {1..40}; do echo $f | tee top/x/$f top/y/$f; done")
	at, before := instant(), w.snapshot()
	w.sh(`set -em
		(cd top/x; touch ~/x; for f in *; do echo new > $f; done) & first=$!
		(cd top/y; touch ~/y; for f in *; do echo new > draft; mv draft $f; rm $f; done) & second=$!
		until [ -e ~/x -a -e ~/y ]; do :; done
		for i in {1..20}; do mv top moved; mv moved top; done
		wait $first; wait $second`)
	w.keepfs("restore", "--exact", "--at", at)
	w.is(before)
}

func TestMountsAtOnceShareOneDaemon(t *testing.T) {
	w := parallelWorld(t)
	w.in("/").sh(`for i in 1 2 3 4; do keepfs mount ~/kenku & pids+=($!); done; for pid in ${pids[@]}; do wait $pid || exit; done`)
	w.unmount()
	if w.mounted() {
		t.Error("there was more than one mount")
	}
}
