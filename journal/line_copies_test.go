package journal

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"
	"time"
)

var seedFlag = flag.Uint64("seed", 0, "the seed of the random tests: by default 1 in CI, and a new one elsewhere")

func newRandom(t *testing.T) *rand.Rand {
	seed := *seedFlag
	if seed == 0 && os.Getenv("CI") != "" {
		seed = 1
	} else if seed == 0 {
		seed = rand.Uint64N(1e9) + 1
	}
	t.Logf("to repeat this run: -seed %d", seed)
	return rand.New(rand.NewPCG(seed, 0))
}

// A power cut keeps every name, and of the log's unsynced bytes whichever it likes.
func TestLosingUnsyncedLinesLosesNoName(t *testing.T) {
	t.Parallel()
	random := newRandom(t)
	p := newProject(t)
	var want []string
	for round := range 12 {
		p.must(p.syncLog())
		synced := int(p.logSize)
		p.begin(fmt.Sprint("round ", round))
		for i := range 1 + random.IntN(8) {
			name := fmt.Sprintf("%d.%d%s", round, i, strings.Repeat("é", random.IntN(50)))
			want = append(want, name+"=old")
			p.write(name, "old")
			switch random.IntN(3) {
			case 0:
				p.must(p.unlink(name, []Flags{0, Fresh, Cache}[random.IntN(3)]))
			case 1:
				p.write("new", "new")
				created, _ := p.describe(Create, "new")
				p.must(p.Record(nil, created), p.rename("new", name))
			default:
				p.must(p.overwrite(name, "new"))
			}
		}
		p.crash()
		log := []byte(p.read("_archive/log"))
		log = log[:synced+random.IntN(len(log)-synced)]
		clear(log[synced : synced+random.IntN(len(log)-synced+1)])
		p.write("_archive/log", string(log))

		p.reopen(Options{})
		p.keeps(want...)
		p.verify(true) // half of a line that had no copy may be left
		p.keeps(want...)
		if list, err := p.Events(EventQuery{IDs: []uint64{p.event}}); err != nil || list.Events[0].Command != fmt.Sprint("round ", round) {
			t.Fatalf("the event is %+v: %v", list, err)
		}
	}
}

func TestAFailedChangeLeavesNoCopyOfItsLine(t *testing.T) {
	p := newProject(t)
	p.write("full/file", "stays")
	e, at := p.describe(Rmdir, "full")
	if p.Delete(&Outgoing{Entry: e, at: at}) == nil {
		t.Fatal("a full folder was removed")
	}
	p.lose("a", "kept", 0)
	p.crash()
	p.reopen(Options{})
	p.keeps("a=kept")
	p.isSound()
}

func TestFlushRemovesTheCopies(t *testing.T) {
	p := newProject(t)
	p.lose("a", "kept", 0)
	p.must(p.Flush())
	if names, err := listFolder(p.copies.dir); err != nil || len(names) != 1 {
		t.Errorf("left are %q: %v", names, err)
	}
}

func TestACopyThatCouldNotBeRemovedDoesNotOutliveAPrune(t *testing.T) {
	p := newProject(t)
	p.lose("secret", "token", 0)
	// A folder in its place makes the unlink fail, as a full btrfs may.
	stuck := Location{p.copies.dir, p.copies.names[len(p.copies.names)-1]}
	p.must(stuck.Remove(), stuck.mkdir())
	if p.Flush() == nil {
		t.Fatal("the failure went unreported")
	}
	p.must(stuck.removeTree(), stuck.write("", false))
	_, err := p.Prune(Policy{Scope: Scope{Paths: []string{"secret"}}})
	p.must(err)
	if stuck.exists() {
		t.Error("the copy is still there")
	}
	p.lose("other", "kept", 0)
	p.crash()
	p.reopen(Options{})
	p.keeps("other=kept")
	p.isSound()
}

func TestRenamesAndBackDatedFilesAreDueForSync(t *testing.T) {
	p := newProject(t)
	p.write("a", "just unpacked")
	p.must(os.Chtimes(p.path("a"), time.Time{}, time.Now().Add(-day)), p.rename("a", "b"))
	if !p.urgent {
		t.Error("the rename is not")
	}
	p.must(p.unlink("b", 0))
	if len(p.unsynced) != 1 {
		t.Error("the file is not")
	}
}
