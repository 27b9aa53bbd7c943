//go:build linux

package main

import (
	"fmt"
	"testing"
)

// openLosses returns the content of each lost file that is kept, by entry.
func (s *story) openLosses() map[uint64]string {
	contents := map[uint64]string{}
	for _, loss := range s.rows("lost") {
		if loss.Type != "file" {
			continue
		}
		if shown := s.run("keepfs", "show", "--id", fmt.Sprint(loss.ID)); shown.status == 0 {
			contents[loss.ID] = shown.stdout
		}
	}
	return contents
}

// pruneUnderPressure prunes twice, since the second prune judges by what the first has left.
func (s *story) pruneUnderPressure() {
	before, limit := s.openLosses(), 1+s.random.Int64N(s.rows("status")[0].Bytes/1024+1)
	s.configure(fmt.Sprintf("[retention]\nmax_size = '%dKiB'", limit))
	s.Logf("to %d KiB: %s%s", limit, s.keepfs("prune").stdout, s.keepfs("prune").stdout)
	s.configure("")
	for id, content := range before {
		if shown := s.run("keepfs", "show", "--id", fmt.Sprint(id)); shown.status != 0 || shown.stdout != content {
			s.Fatalf("the open loss of entry %d is no longer kept: %s", id, shown.stderr)
		}
	}
}

// rewindAsFarAsKept must say so if it cannot bring everything back.
func (s *story) rewindAsFarAsKept() {
	then := s.anyMoment("rewind to")
	switch r := s.run("keepfs", "restore", "--exact", "--at", then.at); r.status {
	case 0:
		s.is(then.state)
	case 3:
	default:
		s.Fatalf("it exited with %d:\n%s", r.status, r.output())
	}
}

func TestAPruneUnderPressureKeepsOpenLossesAndHidesNoHole(t *testing.T) {
	eachSeed(t, func(t *testing.T, seed uint64) {
		for name, unmounted := range map[string]bool{"mount": false, "checkpoints": true} {
			t.Run(name, func(t *testing.T) {
				s := beginStory(newWorld(t), seed+9000, unmounted)
				s.advance(12)
				s.model = s.world
				for range 3 {
					s.pruneUnderPressure()
					for _, move := range []func(){s.rewindAsFarAsKept, s.work, s.work, s.work} {
						move()
						s.mark()
					}
				}
				s.keepfs("verify")
			})
		}
	})
}
