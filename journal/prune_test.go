//go:build linux

package journal

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

const day = 24 * time.Hour

func (p *project) prune(policy Policy) PruneReport {
	p.Helper()
	report, err := p.Prune(policy)
	p.must(err)
	p.isSound()
	return report
}

// newMixedProject keeps versions of every worth, and returns them in the order of eviction.
func newMixedProject(t *testing.T) (*project, []string) {
	p := newProject(t)
	p.lose("missing", "only copy", 0)
	p.write("db", "first")
	for _, content := range []string{"second", "third", "fourth"} {
		p.begin("sqlite3 db")
		p.must(p.overwrite("db", content))
	}
	p.age(2 * day)
	p.begin("vim notes")
	p.write("notes", "this morning")
	p.must(p.overwrite("notes", "now"))
	p.begin("npm install")
	p.lose("node_modules/pad", "rebuildable", Cache)
	p.lose("lock", "transient", Fresh)
	return p, []string{"lock=transient", "node_modules/pad=rebuildable", "db=second", "db=first", "db=third", "notes=this morning", "missing=only copy"}
}

func TestPruneEvictsTheLeastValuableFirst(t *testing.T) {
	t.Parallel()
	p, order := newMixedProject(t)
	for _, next := range order {
		overview, err := p.Overview(time.Now())
		p.must(err)
		want := slices.DeleteFunc(p.versions(), func(version string) bool { return version == next })
		if report := p.prune(Policy{MaxSize: overview.Stored - 1}); report.Versions != 1 || report.Left != overview.Stored-report.Freed {
			t.Errorf("from %d bytes, the report is %+v", overview.Stored, report)
		}
		p.keeps(want...)
	}
}

func TestRetentionSparesAMissingFileForItsFullTime(t *testing.T) {
	t.Parallel()
	p, _ := newMixedProject(t)
	tight := Retention{MaxAge: 30 * day, MaxSize: 1}
	p.must(p.Retain(tight))
	p.keeps("missing=only copy", "notes=this morning")
	p.age(27 * day)
	p.must(p.Retain(tight))
	p.keeps("missing=only copy")
	p.age(2 * day)
	p.must(p.Retain(tight))
	p.keeps()
	p.isSound()
}

func TestRetentionSparesAFileThatANewOneReplacedAfterItsDeletion(t *testing.T) {
	p := newProject(t)
	p.lose("db", "a year of data", 0)
	p.write("db", "empty")
	p.age(3 * day)
	p.must(p.Retain(Retention{MaxAge: 30 * day, MaxSize: 1}))
	p.keeps("db=a year of data")
}

// squeeze applies retention while a large accident fills the cap, a tenth of which holds so many versions.
func (p *project) squeeze(versions int64) {
	p.Helper()
	limit := 10 * versions * p.entries()[0].cost()
	p.begin("rm large")
	p.lose("large", strings.Repeat("x", int(limit)), 0)
	p.must(p.Retain(Retention{MaxAge: 30 * day, MaxSize: limit}))
	p.prune(Policy{MaxSize: NoLimit, Scope: Scope{Paths: []string{"large"}}})
}

// remake has a command of its own create a file, a week ago by its mtime.
func (p *project) remake(name, content string) {
	p.Helper()
	p.begin("make")
	p.write(name, content)
	p.must(os.Chtimes(p.path(name), time.Time{}, time.Now().Add(-7*day)))
	created, _ := p.describe(Create, name)
	p.must(p.Record(nil, created))
}

func TestALaterDeletionSupersedesOnlyWhatWasMadeAnew(t *testing.T) {
	p := newProject(t)
	remove := func(name string) {
		p.begin("rm")
		p.must(p.unlink(name, 0))
	}
	p.lose("file", "work", 0)
	for _, content := range []string{"built", "built again", "then edited", "last"} {
		p.remake("file", content)
		if content == "then edited" {
			p.begin("vim")
			p.must(p.overwrite("file", "more work"))
		}
		remove("file")
	}
	for _, name := range []string{"emptied", "emptied and deleted"} {
		p.write(name, "thesis")
		p.begin("cp /dev/null")
		p.must(p.overwrite(name, ""))
	}
	remove("emptied and deleted")
	p.age(3 * day)
	p.must(p.Retain(Retention{MaxAge: 30 * day, MaxSize: 1}))
	p.keeps("file=work", "file=more work", "file=last", "emptied=thesis", "emptied and deleted=thesis", "emptied and deleted=")
}

func TestALargeAccidentLeavesRoomForTheNewestRepeatedCopies(t *testing.T) {
	p := newProject(t)
	p.write("db", "0")
	for _, content := range []string{"1", "2", "3", "4", "5"} {
		p.begin("sqlite3 db")
		p.must(p.overwrite("db", content))
	}
	p.squeeze(2)
	p.keeps("db=0", "db=2", "db=3", "db=4")
}

func TestCollectedObjectsStayAsLongAsALostRef(t *testing.T) {
	p := newProject(t)
	p.lose(".git/objects/aa/earlier", "garbage", Housekeeping)
	p.begin("git branch -D work")
	branch := p.event
	p.lose(".git/refs/heads/work", "ref", 0)
	p.begin("git gc")
	p.lose(".git/objects/bb/later", "commit", Housekeeping)
	p.lose("other/.git/objects/cc/later", "garbage", Housekeeping)
	p.lose(".git/objects/pack/large", strings.Repeat("x", 100_000), Housekeeping)
	p.squeeze(3)
	needed := []string{".git/refs/heads/work=ref", ".git/objects/bb/later=commit"}
	p.keeps(needed...)
	p.must(p.Pin(branch, true))
	p.age(40 * day)
	p.squeeze(3)
	p.keeps(needed...)
	p.prune(Policy{MaxSize: 0})
	p.keeps(needed[0])
}

func TestAPathThatIsLostOverAndOverKeepsABoundedNumberOfVersions(t *testing.T) {
	p := newProject(t)
	for i := range 8 {
		p.begin("rm")
		p.lose("app", fmt.Sprint(i), 0)
	}
	p.age(3 * day)
	p.squeeze(2)
	p.keeps("app=0", "app=5", "app=6", "app=7")
}

func TestNoPruneTakesAPinnedEvent(t *testing.T) {
	t.Parallel()
	for name, policy := range map[string]Policy{
		"age":       {Before: time.Now().Add(day), MaxSize: NoLimit},
		"size":      {MaxSize: 0},
		"path":      {MaxSize: NoLimit, Scope: Scope{Globs: []string{"*"}}},
		"retention": Retention{MaxAge: day}.Policy(),
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.lose("pinned", "stays", 0)
			p.must(p.Pin(1, true))
			p.begin("rm")
			p.lose("other", "goes", 0)
			p.age(2 * day)
			if report := p.prune(policy); report.Pinned != 1 {
				t.Errorf("the report is %+v", report)
			}
			p.keeps("pinned=stays")
			p.must(p.Pin(1, false))
			p.prune(policy)
			p.keeps()
		})
	}
}

func TestADryRunOnlyReports(t *testing.T) {
	p, _ := newMixedProject(t)
	before := p.versions()
	dry := p.prune(Policy{MaxSize: 0, DryRun: true})
	p.keeps(before...)
	if done := p.prune(Policy{MaxSize: 0}); done.Freed != dry.Freed || done.Versions != dry.Versions || done.Versions != len(before) {
		t.Errorf("it promised %+v and did %+v", dry, done)
	}
}

func TestPruneShrinksLogAndIndexAndReusesNoNumber(t *testing.T) {
	t.Parallel()
	const files = 1000
	p := newProject(t)
	for i := range files {
		p.lose(fmt.Sprint("file", i), "", 0)
	}
	p.age(2 * day)
	p.begin("rm")
	p.lose("new", "stays", 0)
	p.entries()
	log, index := len(p.read("_archive/log")), len(p.read("_archive/index.db"))
	p.prune(Policy{Before: time.Now().Add(-day), MaxSize: NoLimit})
	if newLog, newIndex := len(p.read("_archive/log")), len(p.read("_archive/index.db")); newLog > log/10 || newIndex > index/4 {
		t.Errorf("the log went from %d to %d bytes, and the index from %d to %d", log, newLog, index, newIndex)
	}
	p.close()
	p.reopen(Options{})
	p.lose("newer", "too", 0)
	if entries := p.entries(); len(entries) != 2 || entries[1].ID != files+2 {
		t.Errorf("the entries are %+v", entries)
	}
}

func TestPruningAPathLeavesNoCopyOfItsSecret(t *testing.T) {
	const secret = "correct-horse"
	p := newProject(t)
	p.lose("other", "stays", 0)
	p.begin("echo " + secret + " > .env")
	p.write(".env", "first "+secret)
	p.must(p.overwrite(".env", "second "+secret))
	p.begin("mv .env backup")
	p.must(p.rename(".env", "backup"))
	p.begin("rm backup")
	p.must(p.unlink("backup", 0))
	p.must(p.Record(nil, &Entry{Event: p.event, Op: Unlink, Path: ".env", Meta: Meta{Mode: typeSymlink, Target: secret, Xattrs: []Xattr{{"user.x", secret}}}}))
	p.isSound()

	p.prune(Policy{MaxSize: NoLimit, Scope: Scope{Paths: []string{".env"}}})
	p.keeps("other=stays")
	p.close()
	p.must(fs.WalkDir(os.DirFS(p.folder), ".", func(name string, _ fs.DirEntry, err error) error {
		if strings.Contains(p.read(name), secret) {
			t.Errorf("%s still has the secret", name)
		}
		return err
	}))
}

func TestPruningAPathTakesOnlyItsOwnSwapFiles(t *testing.T) {
	p := newProject(t)
	for _, name := range []string{".env.swp", ".env~", "#.env#", "..env.kate-swp", ".build.swo", ".env.production~", ".env.production.swp", "build.sh~"} {
		p.lose(name, name, Housekeeping)
	}
	p.prune(Policy{MaxSize: NoLimit, Scope: Scope{Paths: []string{".env", "build"}}})
	p.keeps(".env.production~=.env.production~", ".env.production.swp=.env.production.swp", "build.sh~=build.sh~")
}

func TestNothingIsPrunedDuringARecovery(t *testing.T) {
	p := newProject(t)
	p.lose("a", "needed", 0)
	stage, err := p.NewStage(nil)
	p.must(err)
	if _, err := p.Prune(Policy{MaxSize: 0}); err == nil {
		t.Error("Prune went ahead")
	}
	p.must(p.Retain(Retention{}), stage.Close())
	p.keeps("a=needed")
}

func TestDeletionsGoOnDuringAPrune(t *testing.T) {
	p := newProject(t)
	p.lose("old", "goes", 0)
	p.fault = func(label string) error {
		if label == "compact: written" {
			p.lose("meanwhile", "stays", 0)
		}
		return nil
	}
	p.prune(Policy{MaxSize: 0})
	p.keeps("meanwhile=stays")
}
