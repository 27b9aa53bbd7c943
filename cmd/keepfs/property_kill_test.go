//go:build linux

package main

import (
	"fmt"
	"os"
	"testing"
)

// killARewind stops a rewind at one of its renames, if it has so many.
func (s *story) killARewind() {
	then, nth := s.anyMoment("kill a rewind to"), 1+s.random.IntN(6)
	r := s.run("strace", "-fo", os.DevNull, "-e", fmt.Sprint("inject=renameat,renameat2:signal=KILL:when=", nth),
		"keepfs", "restore", "--exact", "--at", then.at)
	s.Logf("at rename %d: status %d", nth, r.status)
	if r.status == 0 {
		s.is(then.state)
	}
}

func TestWorkAfterAKilledRecoveryIsRecorded(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		for way, unmounted := range map[string]bool{"mount": false, "checkpoints": true} {
			t.Run(way, func(t *testing.T) {
				s := beginStory(newWorld(t), seed+7000, unmounted)
				s.advance(8)
				s.model = s.world
				for range 6 {
					s.killARewind()
					s.work()
					s.work()
					s.mark()
				}
				s.rewindAtRandom(8)
			})
		}
	})
}
