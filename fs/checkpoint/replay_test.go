package checkpoint

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/keepfs/keepfs/journal"
)

// logged does op to file as a recovery would, with an entry.
func (p *project) logged(op journal.Op, from, file string) {
	p.Helper()
	event, err := p.archive.BeginEvent(journal.Event{Recovery: true})
	at, atErr := journal.Locate(p.archive.Root(), from)
	p.must(err, atErr)
	defer at.Close()
	info, err := at.Info()
	p.must(err)
	e := &journal.Entry{Event: event, Op: op, Path: file, Meta: info.Meta}
	if op == journal.Rename {
		e.From = from
		p.must(p.archive.Move(e, nil, func() error { return os.Rename(p.path(from), p.path(file)) }))
		return
	}
	outgoing, err := p.archive.PrepareToKeep(e, at, info.Device)
	defer outgoing.Done()
	p.must(err, p.archive.Delete(outgoing))
}

func TestChangesInAFolderThatARecoveryHasMovedAreRecorded(t *testing.T) {
	p := newProject(t, "old/deleted", "old/edited", "old/stays")
	p.records()
	p.logged(journal.Rename, "old", "new")
	p.write("new/edited", "later")
	p.write("new/made", "")
	p.must(os.Remove(p.path("new/deleted")))
	p.records("write new/edited kept old/edited", "create new/made", "unlink new/deleted kept old/deleted")
	p.must(os.Remove(p.path("new/stays")))
	p.records("unlink new/stays kept old/stays")
}

func TestAFolderThatIsMovedBackUnseenKeepsItsCopies(t *testing.T) {
	p := newProject(t, "old/file")
	p.records()
	p.logged(journal.Rename, "old", "new")
	p.must(os.Rename(p.path("new"), p.path("old")))
	p.records("rename new old")
	p.must(os.Remove(p.path("old/file")))
	p.records("unlink old/file kept old/file")
}

func TestACopyIsAnOrphanOnlyIfARecoveryKeptOtherBytes(t *testing.T) {
	p := newProject(t, "appended", "rewritten", "same")
	p.records()
	p.write("appended", "appended more")
	p.write("rewritten", "something else")
	for _, file := range []string{"appended", "rewritten", "same"} {
		p.logged(journal.Unlink, file, file)
	}
	p.records("unlink rewritten kept,orphan rewritten")
}

func TestAFollowUpLeavesOtherFoldersAndTheTimeToTheNextCheckpoint(t *testing.T) {
	p := newProject(t, "near/removed", "near/edited", "far/edited")
	far, err := journal.InfoOf(p.path("far"))
	p.must(err)
	if !datesFolders(&far) {
		t.Skip("a folder whose times may be coarse is always looked into")
	}
	time.Sleep(50 * time.Millisecond) // a folder that has just changed is always looked into
	p.records()
	before := p.lastTaken()
	p.logged(journal.Unlink, "near/removed", "near/removed")
	p.write("near/edited", "later")
	p.write("far/edited", "later")
	p.recordsWith(Options{FollowUp: true}, "write near/edited kept near/edited")
	if after := p.lastTaken(); !after.Equal(before) {
		t.Errorf("the checkpoint of %v passes for one of %v", before, after)
	}
	p.records("write far/edited kept far/edited")
}

func TestAFollowUpLooksEverywhereOnceAFolderHasMoved(t *testing.T) {
	p := newProject(t, "old/deep/removed", "far/edited")
	time.Sleep(50 * time.Millisecond)
	p.records()
	p.logged(journal.Rename, "old", "new")
	p.logged(journal.Unlink, "new/deep/removed", "new/deep/removed")
	p.logged(journal.Rename, "new", "old")
	p.write("far/edited", "later")
	p.recordsWith(Options{FollowUp: true}, "write far/edited kept far/edited")
	p.records()
}

func (p *project) lastTaken() time.Time {
	p.Helper()
	private, err := p.archive.PrivateCopy()
	p.must(err)
	defer private.Close()
	at, _ := private.Manifest()
	info, err := at.Info()
	p.must(err)
	return info.Mtime
}

func TestAFollowUpCopiesWhatCameBackAsItIsByThen(t *testing.T) {
	const many = 2000 // so that the first have settled by the time that all are staged
	var files []string
	for i := range many {
		files = append(files, fmt.Sprintf("back/%04d", i))
	}
	p := newProject(t, files...)
	p.records()
	p.must(os.RemoveAll(p.path("back")))
	entries, err := p.archive.Entries(journal.Query{Event: p.take(Options{}).Events[0]})
	p.must(err)
	var items []journal.Item
	for _, e := range slices.Concat(entries[many:], entries[:many]) {
		items = append(items, journal.Item{Path: e.Path, Meta: e.Meta, Source: journal.Source{Entry: e.ID, Size: e.Size}})
	}
	stage, err := p.archive.NewStage([][]journal.Item{items})
	p.must(err)
	_, err = stage.Build(func(int) {})
	event, eventErr := p.archive.BeginEvent(journal.Event{Time: time.Now(), Recovery: true})
	p.must(err, eventErr, stage.Place(event, 0, journal.Location{Dir: p.archive.Root(), Name: "back"}, nil), stage.Close())
	p.write(files[1], "same size")
	p.must(os.Chtimes(p.path(files[1]), entries[1].Mtime, entries[1].Mtime))
	p.recordsWith(Options{FollowUp: true})

	var report journal.VerifyReport
	if p.must(Verify(p.archive, &report)); report.Copies != many || len(report.Findings) > 0 {
		t.Errorf("the private copy is %+v", report)
	}
	p.must(os.Remove(p.path(files[0])), os.Remove(p.path(files[1])))
	p.records("unlink back/0000 kept back/0000", "unlink back/0001 kept same size")
}
