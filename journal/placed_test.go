package journal

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"syscall"
	"testing"
	"time"
)

// keepCopy has a checkpoint keep a copy of a file, and returns the item that brings it to the path which it holds.
func (p *project) keepCopy(target string) Item {
	p.Helper()
	name := path.Base(target)
	p.write(name, target)
	e, at := p.describe(Unlink, name)
	file, err := at.Open()
	p.must(err)
	private, err := p.PrivateCopy()
	p.must(err, private.Begin())
	defer private.Close()
	copied, err := private.Add(1, &Original{Path: name, File: file, Size: e.Size, Stored: e.Stored, Limit: 1 << 20})
	p.must(err, file.Close(), at.Remove())
	id := p.entryCount()
	e.Event, e.Flags, e.Sum = 0, Kept, copied.Sum.String()
	p.must(private.Commit(Findings{
		Events:   []Event{{Command: "rm"}},
		Entries:  func(yield func(Entry, uint64) bool) { yield(*e, 1) },
		Manifest: func(io.Writer, uint64) error { return nil },
	}))
	return Item{Path: target, Meta: e.Meta, Source: Source{Entry: id, Size: e.Size}}
}

func TestOnlyAnUntouchedCopyOfAWholeVersionIsLinked(t *testing.T) {
	p := newProject(t)
	folder := Item{Path: "back", Meta: Meta{Mode: typeDir | 0o755, Mtime: time.Now()}}
	untouched, edited, cut := p.keepCopy("back/untouched"), p.keepCopy("back/edited"), p.keepCopy("back/cut")
	cut.Source.Size--
	p.fault = func(label string) error {
		for made := time.Now(); label == "stage: sync" && !Settled(made.UnixNano()); {
			time.Sleep(10 * time.Millisecond)
		}
		return nil
	}
	stage, err := p.NewStage([][]Item{{folder, cut, edited, untouched}})
	p.must(err)
	_, err = stage.Build(func(int) {})
	p.must(err, stage.Place(p.event, 0, Location{p.root, "back"}, nil), stage.Close())
	p.write(edited.Path, "back/EDITED")
	p.must(os.Chtimes(p.path(edited.Path), edited.Mtime, edited.Mtime))

	private, err := p.PrivateCopy()
	p.must(err)
	defer private.Close()
	var lastSlot uint64
	placed := private.LinkPlaced(&lastSlot, time.Time{})
	for _, item := range []Item{untouched, edited, cut} {
		info, err := InfoAt(p.root, item.Path)
		p.must(err)
		if slot, _ := placed.Take("namesake", info.Identity(), info.Ctime.UnixNano()); slot != 0 {
			t.Error("a file was taken for another with the same id, which some disks give to all")
		}
		slot, sum := placed.Take(item.Path, info.Identity(), info.Ctime.UnixNano())
		if (slot != 0) != (item.Path == untouched.Path) || slot > lastSlot {
			t.Errorf("%s has slot %d of %d", item.Path, slot, lastSlot)
		} else if slot != 0 && (sum != sha256.Sum256([]byte(item.Path)) || private.Check(slot, item.Size, sum) != nil) {
			t.Errorf("%s has other bytes, with the checksum %s", item.Path, sum)
		}
	}
	placed.Close()
	if slots, err := private.Slots(); err != nil || len(slots) != 1 {
		t.Errorf("left are the slots %v: %v", slots, err)
	}
}

func TestAStageFailsIfTheDiskHasFailedWhileItWasBuilt(t *testing.T) {
	if !syncsWholeDisk(maxUnsynced + 1) {
		t.Skip("each file is synced by itself")
	}
	p := newProject(t)
	failed := make(chan struct{})
	p.fault = func(label string) error {
		close(failed)
		return fmt.Errorf("%s: %w", label, syscall.EIO)
	}
	stop := (&Stage{archive: p.Archive}).writeBehind(maxUnsynced + 1)
	<-failed
	if err := stop(); !errors.Is(err, syscall.EIO) {
		t.Errorf("it ended with %v", err)
	}
}

func TestFoldersCountTowardsTheRoomThatAStageNeeds(t *testing.T) {
	p := newProject(t)
	stage, err := p.NewStage(nil)
	p.must(err)
	free, _ := p.diskSpace()
	if !stage.hasRoomToSpare(1, 1) || stage.hasRoomToSpare(free, 1) || stage.hasRoomToSpare(1, int(free/4096)) {
		t.Errorf("it misjudges %d free bytes", free)
	}
	p.must(stage.Close())
}
