package checkpoint

import (
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/keepfs/keepfs/journal"
)

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}

func (p *project) append(file, text string) {
	log, err := os.OpenFile(p.path(file), os.O_WRONLY|os.O_APPEND, 0)
	p.must(err)
	_, err = log.WriteString(text)
	p.must(err, log.Close())
}

// lastVersion deletes file, and returns its entry and what that keeps.
func (p *project) lastVersion(file string) (journal.Entry, string) {
	p.Helper()
	p.must(os.Remove(p.path(file)))
	entries, err := p.archive.Entries(journal.Query{Event: p.take(Options{}).Events[0]})
	p.must(err)
	e := entries[len(entries)-1]
	if !e.Has(journal.Kept) {
		return e, ""
	}
	content, err := p.archive.ReadAt(journal.Source{Entry: e.ID, Size: e.Size}, 0, int(e.Size))
	p.must(err)
	return e, string(content)
}

func (p *project) count(folder string) int {
	p.must(os.Chmod(filepath.Join(p.archive.Outside(), folder), 0o700))
	names, err := os.ReadDir(filepath.Join(p.archive.Outside(), folder))
	p.must(err)
	return len(names)
}

func TestALogThatNeverStandsStillIsCopiedWhole(t *testing.T) {
	p, first := newProject(t, "log"), noise(journal.Large)
	p.write("log", first)
	log, err := os.OpenFile(p.path("log"), os.O_WRONLY|os.O_APPEND, 0)
	p.must(err)
	stop, stopped := make(chan struct{}), make(chan error)
	go func() {
		for {
			select {
			case <-stop:
				stopped <- log.Close()
				return
			case <-time.After(time.Millisecond):
				_, _ = log.WriteString("a line\n") // Close reports a failure
			}
		}
	}()
	for range 4 {
		if result := p.take(Options{}); len(result.Exposed)+result.Pending > 0 {
			t.Errorf("the checkpoint gave %+v", result)
		}
	}
	close(stop)
	p.must(<-stopped)
	if overview, err := p.archive.Overview(time.Time{}); err != nil || overview.Versions > 0 {
		t.Errorf("appends have made %d versions, or %v", overview.Versions, err)
	}
	if e, content := p.lastVersion("log"); e.Flags != journal.Kept || content[:len(first)] != first {
		t.Errorf("its last version is %+v", e)
	}
}

func TestABusyFileIsReadQuicklyAndCutAfterwards(t *testing.T) {
	p, content := newProject(t, "table"), noise(journal.Large)
	p.write("table", content)
	if p.take(Options{}); p.count("lists") == 0 {
		t.Skip("this disk clones files of any size")
	}
	private, err := p.archive.PrivateCopy()
	p.must(err)
	defer private.Close()
	n := &node{path: "table", state: pending, fresh: true}
	w := worker{copier: &copier{Options: &Options{MaxCopy: 1 << 30}, archive: p.archive, private: private}, busy: true}
	defer w.leave()
	w.budget.Store(1 << 30)
	w.nextSlot.Store(9)
	if n.state = w.copy(n); n.state != copied || private.InPieces(n.slot) {
		t.Errorf("its copy is %s, and not a plain one", stateNames[n.state])
	}
	p.write("table", "written meanwhile")
	w.cut()
	same, err := startsWithCopy(private, strings.NewReader(content), n, time.Time{})
	slots, slotsErr := private.Slots()
	if p.must(err, slotsErr, private.Check(n.slot, n.size, n.sum)); !same || !private.InPieces(n.slot) || len(slots) != 2 {
		t.Errorf("its bytes are right: %t, and the slots are %v", same, slots)
	}
}

func TestFinishCopiesALogThatHasGrownButDoubtsIt(t *testing.T) {
	p, first := newProject(t, "log"), noise(journal.Large)
	p.write("log", first)
	p.take(Options{Deadline: time.Now().Add(-time.Second)})
	p.append("log", "more")
	result, err := Finish(p.archive, Options{})
	p.must(err)
	if e, content := p.lastVersion("log"); result.Pending > 0 || e.Flags != journal.Kept|journal.Torn || content != first {
		t.Errorf("%d are pending, and the last version is %+v", result.Pending, e)
	}
}

func TestFinishGoesOnWithinALargeFile(t *testing.T) {
	p, content := newProject(t, "table"), noise(2*journal.Large)
	p.write("table", content)
	time.Sleep(50 * time.Millisecond) // a file that is newer than that has to be read again
	result := p.take(Options{Deadline: time.Now().Add(-time.Second)})
	for rounds := 0; result.Pending > 0; rounds++ {
		var err error
		result, err = Finish(p.archive, Options{Deadline: time.Now().Add(time.Duration(rounds) * time.Millisecond)})
		p.must(err)
	}
	if p.count("lists") > 1 {
		t.Error("an unfinished list is left")
	}
	if e, got := p.lastVersion("table"); e.Flags != journal.Kept || got != content {
		t.Errorf("its last version is %+v", e)
	}
}

// beginCopy leaves the first piece of file, as a checkpoint does that has run out of time.
func (p *project) beginCopy(path, stamp string) {
	private, err := p.archive.PrivateCopy()
	p.must(err, private.Begin())
	defer private.Close()
	file, err := openAt(p.archive.Root(), path)
	info, infoErr := journal.InfoAt(p.archive.Root(), path)
	p.must(err, infoErr)
	_, err = private.Add(1, &journal.Original{File: file, Size: info.Size, Limit: 1 << 30, Deadline: time.Now(), Inode: info.Inode, Stamp: stamp})
	if p.must(file.Close()); !errors.Is(err, journal.ErrOutOfTime) {
		p.Skip("this disk clones files of any size: ", err)
	}
}

func TestUnfinishedCopiesDoNotPileUpWhileAFileWaits(t *testing.T) {
	p, content := newProject(t, "busy", "output"), noise(3*journal.Large)
	p.write("busy", content[:journal.Large])
	p.write("output", content[journal.Large:])
	p.beginCopy("busy", "then")
	p.beginCopy("output", "then")
	p.must(os.Remove(p.path("output")))
	result := p.take(Options{Deadline: time.Now().Add(-time.Second)})
	if lists, pieces := p.count("lists"), p.count("pieces"); result.Pending != 1 || lists != 1 || pieces != 1 {
		t.Errorf("%d files wait, with %d lists and %d pieces", result.Pending, lists, pieces)
	}
}

func TestAHookSpendsNoTimeOnTheChecksumOfAHugeFile(t *testing.T) {
	p := newProject(t, "huge")
	p.write("huge", noise(65<<20))
	for _, deadline := range []time.Time{time.Now().Add(time.Hour), {}} {
		p.take(Options{MaxCopy: 1, Deadline: deadline})
		cover, err := ReadCover(p.archive.Outside())
		p.must(err, Drop(p.archive))
		if summed := cover.root.find("huge").sum != (journal.Sum{}); summed != deadline.IsZero() {
			t.Errorf("with the deadline %v, it has a checksum: %t", deadline, summed)
		}
	}
}

func TestThePrivateCopyCountsEqualFilesOnceWhoeverHadThemFirst(t *testing.T) {
	p, content := newProject(t, "first"), noise(1<<16)
	p.write("first", content)
	want := p.take(Options{}).Bytes
	for step, change := range []func(){
		func() { p.write("second", content) },
		func() { p.must(os.Remove(p.path("first"))) },
		func() { p.lastVersion("second"); p.write("second", content) },
	} {
		change()
		if got := p.take(Options{}).Bytes; got != want {
			t.Errorf("after step %d it takes %d bytes, not %d", step, got, want)
		}
	}
}

func TestFinishMakesADamagedCopyAnew(t *testing.T) {
	p := newProject(t, "notes")
	p.take(Options{})
	p.must(os.WriteFile(filepath.Join(p.archive.Outside(), "current", "1"), []byte("NOTES"), 0o600), Verify(p.archive, new(journal.VerifyReport)))
	_, err := Finish(p.archive, Options{})
	p.must(err)
	p.take(Options{})
	if _, content := p.lastVersion("notes"); content != "notes" {
		t.Errorf("its last version is %q", content)
	}
}

func TestACopyGoesOnAfterItsFileHasGrownOnlyIfThatIsAll(t *testing.T) {
	for name, head := range map[string]string{"appended to": "", "edited too": "edit"} {
		t.Run(name, func(t *testing.T) {
			p, content := newProject(t, "log"), noise(journal.Large)
			p.write("log", content)
			p.beginCopy("log", "then")
			content = head + content[len(head):] + "more"
			p.write("log", content)
			p.take(Options{})
			if e, got := p.lastVersion("log"); e.Flags != journal.Kept || got != content || p.count("lists") != 1 {
				t.Errorf("its last version is %+v, among %d lists", e, p.count("lists"))
			}
		})
	}
}

func TestALongerFileIsAnAppendOnlyIfAllOfItHasBeenRead(t *testing.T) {
	for name, c := range map[string]struct {
		head        string
		within      time.Duration
		entry, last journal.Flags
	}{
		"appended to":        {"", time.Minute, journal.Append, journal.Kept},
		"edited too":         {"edit", time.Minute, journal.Kept, journal.Kept},
		"too long to reread": {"", 0, journal.Kept, journal.Kept | journal.Torn},
		// Its old beginning with its new end would be a file that never was.
		"edited, and too long to reread": {"edit", 0, journal.Kept, journal.Missed},
	} {
		t.Run(name, func(t *testing.T) {
			p, content := newProject(t, "log"), noise(journal.Large)
			p.write("log", content)
			if p.take(Options{}); p.count("lists") == 0 {
				t.Skip("this disk clones files of any size")
			}
			content = c.head + content[len(c.head):] + "more"
			p.write("log", content)
			entry := p.takeWithin(c.within)
			e, got := p.lastVersion("log")
			if entry.Flags != c.entry || e.Flags != c.last || got != content && e.Has(journal.Kept) {
				t.Errorf("the change is %q, and the last version %q", entry.Flags, e.Flags)
			}
		})
	}
}

// takeWithin takes a checkpoint whose one changed file is begun with only so long left, and returns its entry.
func (p *project) takeWithin(left time.Duration) journal.Entry {
	private, err := p.archive.PrivateCopy()
	p.must(err)
	defer private.Close()
	options := &Options{MaxCopy: 1 << 30, Label: func(string) journal.Event { return journal.Event{Command: "test"} }}
	t := &taking{comparison: comparison{root: p.archive.Root(), private: private}, Options: options, archive: p.archive}
	p.must(t.load(), t.compare())
	c := &copier{Options: options, archive: p.archive, private: private, changes: t.changes, tree: t.m.root}
	c.budget.Store(1 << 30)
	c.nextSlot.Store(t.m.nextSlot)
	c.findTwins(t.m.root.children)
	options.Deadline = time.Now().Add(left)
	w := worker{copier: c}
	w.take(t.m.root.children)
	w.leave()
	t.m.nextSlot = c.nextSlot.Load()
	p.must(t.commit(false))
	entries, err := p.archive.Entries(journal.Query{})
	p.must(err)
	return entries[0]
}

func TestAHugeSparseFileIsCopiedAndComparedInTime(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells where the holes are")
	}
	p := newProject(t, "image")
	p.must(os.Truncate(p.path("image"), 500<<30))
	for _, mode := range []os.FileMode{0o644, 0o600} {
		p.must(os.Chmod(p.path("image"), mode))
		if result := p.take(Options{Deadline: time.Now().Add(10 * time.Second)}); len(result.Exposed) > 0 {
			t.Errorf("the checkpoint gave %+v", result)
		}
	}
	p.must(os.Chtimes(p.path("image"), time.Time{}, time.Unix(1e9, 0)))
	p.records("chmod image touch")
}

func TestTheCopiesOfAKilledCheckpointGoBeforeNewOnesAreMade(t *testing.T) {
	p := newProject(t, "notes")
	current := filepath.Join(p.archive.Outside(), "current")
	p.must(os.Mkdir(current, 0o700))
	for _, name := range []string{"next", "1", "2", "3"} {
		p.must(os.WriteFile(filepath.Join(current, name), nil, 0o600))
	}
	p.take(Options{Progress: func(int, int) {
		if files := p.count("current"); files != 2 {
			t.Errorf("there are %d files, not the new copy and the coming manifest", files)
		}
	}})
}
