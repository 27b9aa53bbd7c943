package checkpoint

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keepfs/keepfs/journal"
)

// project is a folder with an open archive outside it.
type project struct {
	*testing.T
	dir     string
	archive *journal.Archive
}

// newProject makes files that each hold their own name.
func newProject(t *testing.T, files ...string) *project {
	top := t.TempDir()
	p := &project{T: t, dir: filepath.Join(top, "project")}
	for _, file := range files {
		p.write(file, file)
	}
	var err error
	p.archive, err = journal.Open(p.dir, journal.Options{Create: true, Outside: filepath.Join(top, "archive")})
	p.must(err)
	t.Cleanup(func() {
		p.must(p.archive.Close(), filepath.WalkDir(top, func(path string, _ fs.DirEntry, _ error) error { return os.Chmod(path, 0o700) }))
	})
	return p
}

func (p *project) must(errs ...error) {
	p.Helper()
	if err := errors.Join(errs...); err != nil {
		p.Fatal(err)
	}
}

func (p *project) path(file string) string { return filepath.Join(p.dir, file) }

func (p *project) write(file, content string) {
	p.must(os.MkdirAll(filepath.Dir(p.path(file)), 0o755), os.WriteFile(p.path(file), []byte(content), 0o644))
}

func (p *project) take(options Options) Result {
	p.Helper()
	if options.Label == nil {
		options.Label = func(string) journal.Event { return journal.Event{Command: "test"} }
	}
	result, err := Take(p.archive, options)
	p.must(err)
	return result
}

// records checks the entries of a new checkpoint: each one's op, path, flags, and kept bytes.
func (p *project) records(want ...string) {
	p.Helper()
	p.recordsWith(Options{}, want...)
}

func (p *project) recordsWith(options Options, want ...string) {
	p.Helper()
	var got []string
	for _, event := range p.take(options).Events {
		entries, err := p.archive.Entries(journal.Query{Event: event})
		p.must(err)
		for _, e := range entries {
			kept, _ := p.archive.ReadAt(journal.Source{Entry: e.ID, Size: e.Size}, 0, 100)
			got = append(got, strings.Join(strings.Fields(fmt.Sprint(e.Op, " ", e.From, " ", e.Path, " ", e.Flags, " ", string(kept))), " "))
		}
	}
	if !slices.Equal(got, want) {
		p.Errorf("recorded %q, not %q", got, want)
	}
}

func TestChangesBecomeEntries(t *testing.T) {
	p := newProject(t, "appended", "edited", "gone/file", "old/deleted", "old/stays", "source", "target")
	p.records()
	p.write("appended", "appended more")
	p.write("edited", "EDITED")
	p.write("made/new", "")
	p.must(os.RemoveAll(p.path("gone")), os.Remove(p.path("old/deleted")),
		os.Rename(p.path("old"), p.path("new")), os.Rename(p.path("source"), p.path("target")))
	p.records("write appended append", "write edited kept edited", "create made", "create made/new", "rename old new",
		"replace target kept target", "rename source target",
		"unlink gone/file kept gone/file", "rmdir gone", "unlink old/deleted new/deleted kept old/deleted")
	p.records()
}

func TestAnAppendToGitsRefsKeepsAVersion(t *testing.T) {
	const list = ".git/reftable/tables.list"
	p := newProject(t, list)
	p.records()
	p.write(list, list+" more")
	p.records("write " + list + " kept " + list)
}

func TestANameThatChangesItsCaseIsRenamed(t *testing.T) {
	p := newProject(t, "readme")
	p.records()
	p.must(os.Rename(p.path("readme"), p.path("aside")), os.Rename(p.path("aside"), p.path("README"))) // wine does not do it in one step
	p.records("rename readme README")
}

// Only where timestamps are coarse, as on Linux 6.1, can the second write leave them as they were.
func TestRewritesWithinOneTickAreSeen(t *testing.T) {
	p := newProject(t, "notes")
	p.records()
	for round := range 20 {
		p.write("notes", fmt.Sprint("one", round+10))
		p.take(Options{Progress: func(int, int) { p.write("notes", fmt.Sprint("two", round+10)) }})
		p.records(fmt.Sprint("write notes kept one", round+10))
	}
}

// Coarse timestamps cannot be had on every disk, so the manifest is given the file's new ones.
func TestAFileAsNewAsItsCheckpointIsReadAgain(t *testing.T) {
	p := newProject(t, "notes")
	p.records()
	p.write("notes", "NOTES")
	cover, err := ReadCover(p.archive.Outside())
	info, infoErr := journal.InfoAt(p.archive.Root(), "notes")
	p.must(err, infoErr)
	n := cover.root.find("notes")
	n.setInfo(&info)
	n.ctime = time.Now().Add(time.Hour).UnixNano()
	n.noteRead()
	n.setInfo(&info)
	m := &manifest{root: cover.root, header: header{nextSlot: 1}}
	m.count()
	var text strings.Builder
	p.must(m.write(&text), os.WriteFile(filepath.Join(p.archive.Outside(), journal.ManifestPath), []byte(text.String()), 0o600))
	p.records("write notes kept notes")
}

func TestADeadlineLeavesFilesForLater(t *testing.T) {
	p := newProject(t, "changed", "early", "late")
	if result := p.take(Options{Deadline: time.Now().Add(-time.Second)}); result.Pending != 3 {
		t.Fatalf("%d files are pending", result.Pending)
	}
	cover, err := ReadCover(p.archive.Outside())
	p.must(err, os.Remove(p.path("early")))
	if lacks := cover.Lacks(".", false); len(lacks) != 3 {
		t.Errorf("the cover lacks %q", lacks)
	}
	p.write("changed", "since then")
	result, err := Finish(p.archive, Options{})
	p.must(err)
	if result.Pending != 2 || len(result.Events) > 0 {
		t.Errorf("finishing gave %+v", result)
	}
	p.must(os.Remove(p.path("late")))
	p.records("write changed missed", "unlink early missed", "unlink late kept late")
}

func TestAnAppendWithoutACopyKeepsTheOldOne(t *testing.T) {
	p := newProject(t, "log")
	p.records()
	p.write("log", "log and more")
	result := p.take(Options{Deadline: time.Now().Add(-time.Second)})
	entries, err := p.archive.Entries(journal.Query{})
	p.must(err)
	if result.Pending != 1 || len(entries) != 1 || entries[0].Flags != journal.Kept {
		t.Errorf("%d pending, and the entries %+v", result.Pending, entries)
	}
}

func TestTheCoverKnowsWhatWouldComeBack(t *testing.T) {
	p := newProject(t, "changed", "node_modules/pad", "secret.key", "src/same")
	p.take(Options{Exclude: []string{"*.key"}})
	p.write("changed", "since then")
	p.write("new", "")
	cover, err := ReadCover(p.archive.Outside())
	p.must(err)
	for file, want := range map[string]bool{"src/same": true, "changed": false, "new": false, "node_modules/pad": false, "secret.key": false} {
		info, err := journal.InfoAt(p.archive.Root(), file)
		p.must(err)
		if cover.Holds(file, &info, true) != want {
			t.Errorf("%s is held: %t", file, !want)
		}
	}
	if lacks := cover.Lacks(".", true); !slices.Equal(lacks, []string{"node_modules", "secret.key"}) {
		t.Errorf("the cover lacks %q", lacks)
	}
}

func TestEachLabelGetsAnEvent(t *testing.T) {
	p := newProject(t, "a.js", "b.txt", "c.js")
	p.records()
	p.must(os.Remove(p.path("a.js")), os.Remove(p.path("b.txt")), os.Remove(p.path("c.js")))
	result := p.take(Options{Label: func(path string) journal.Event { return journal.Event{Command: filepath.Ext(path)} }})
	list, err := p.archive.Events(journal.EventQuery{IDs: result.Events})
	p.must(err)
	if len(list.Events) != 2 || list.Events[0].Command != ".js" || list.Events[0].Tally.All.Deleted != 2 {
		t.Errorf("the events are %+v", list.Events)
	}
}

func TestTooManyFilesAreRefused(t *testing.T) {
	p := newProject(t, "a", "dir/b", "dir/c")
	_, err := Take(p.archive, Options{MaxFiles: 3})
	if refusal, refused := errors.AsType[*TooManyError](err); !refused || !slices.Contains(refusal.Sample, "dir/c") {
		t.Errorf("got %v", err)
	}
	if _, found := Summarize(p.archive.Outside()); found {
		t.Error("there is a private copy")
	}
}

func TestADatabaseIsCopiedWithItsJournal(t *testing.T) {
	p := newProject(t, "other", "rolls.db", "rolls.db-old", "rolls.db-wal")
	tree, _, err := scan(p.archive, &manifest{root: newRoot()}, &Options{}, nil)
	p.must(err)
	var jobs []string
	for _, job := range (&copier{tree: tree}).jobs(tree.children) {
		jobs = append(jobs, fmt.Sprint(job[0].path, " ", len(job)))
	}
	if want := []string{"other 1", "rolls.db 2", "rolls.db-old 1"}; !slices.Equal(jobs, want) {
		t.Errorf("the jobs are %q, not %q", jobs, want)
	}
}

func TestAFileThatChangesAfterTheScanIsCopiedAsItIsThen(t *testing.T) {
	p := newProject(t, "changes", "vanishes")
	result := p.take(Options{Room: func() int64 { // asked between the scan and the copies
		p.write("changes", "later and longer")
		p.must(os.Remove(p.path("vanishes")))
		return 1 << 20
	}})
	if result.Files != 1 || result.Pending+len(result.Exposed) > 0 {
		t.Errorf("the checkpoint gave %+v", result)
	}
	p.must(os.Remove(p.path("changes")))
	p.records("unlink changes kept later and longer")
}

func TestAFileIsKeptWhenAnExcludedFolderTakesItsName(t *testing.T) {
	p := newProject(t, "out")
	options := Options{Exclude: []string{"out/"}}
	p.take(options)
	p.must(os.Remove(p.path("out")), os.Mkdir(p.path("out"), 0o755))
	p.take(options)
	entries, err := p.archive.Entries(journal.Query{})
	p.must(err)
	if len(entries) != 1 || entries[0].Flags != journal.Kept {
		t.Errorf("the entries are %+v", entries)
	}
}

func TestWhatAnInterruptedCheckpointWroteIsReplacedWhole(t *testing.T) {
	p := newProject(t, "notes")
	p.records()
	manifest := filepath.Join(p.archive.Outside(), journal.ManifestPath)
	p.must(os.Chmod(filepath.Dir(manifest), 0o700),
		os.WriteFile(filepath.Join(filepath.Dir(manifest), "next"), []byte(strings.Repeat("stale\n", 1000)), 0o600))
	p.records()
	if text, err := os.ReadFile(manifest); err != nil || strings.Contains(string(text), "stale") {
		t.Errorf("the manifest has stale lines, or %v", err)
	}
}

func TestATornCopyIsRecordedAsSuch(t *testing.T) {
	p := newProject(t, "rolls.db", "rolls.db-journal")
	p.records()
	p.write("rolls.db", "changed")
	// The journal is copied by now, so without a second scan it stays out of step with its database.
	_, err := take(p.archive, &Options{Label: func(string) journal.Event { return journal.Event{} }, Room: func() int64 {
		p.write("rolls.db-journal", "later")
		return 1 << 20
	}}, false, false)
	p.must(err, os.Remove(p.path("rolls.db")))
	p.records("write rolls.db-journal kept,torn rolls.db-journal", "unlink rolls.db kept,torn changed")
}

func TestADatabaseThatIsWrittenAfterTheScanIsScannedAgain(t *testing.T) {
	p := newProject(t, "rolls.db", "rolls.db-wal")
	p.records()
	p.write("rolls.db-wal", "commits")
	p.take(Options{Room: func() int64 { p.write("rolls.db", "has the commits"); return 1 << 20 }})
	p.must(os.Remove(p.path("rolls.db")), os.Remove(p.path("rolls.db-wal")))
	p.records("unlink rolls.db kept has the commits", "unlink rolls.db-wal kept commits")
}
