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

// newMixedProject keeps versions of several ranks, and returns them in the order of eviction.
func newMixedProject(t *testing.T) (*project, Ranking, []string) {
	p := newProject(t)
	p.lose("missing", "only copy", 0)
	p.write("db", "first")
	for _, content := range []string{"second", "third"} {
		p.begin("sqlite3 db")
		p.must(p.overwrite("db", content))
	}
	p.age(2 * day)
	p.begin("npm install")
	p.lose("node_modules/pad", "generated", 0)
	p.lose("lock", "transient", Fresh)
	var ranking Ranking
	for _, e := range p.entries() {
		if rank, judged := map[string]Rank{"db": RankEdit, "node_modules/pad": RankGenerated, "lock": RankNoise}[e.Path]; judged {
			ranking = append(ranking, Ranked{Entry: e.ID, Rank: rank})
		}
	}
	return p, ranking, []string{"lock=transient", "node_modules/pad=generated", "db=first", "db=second", "missing=only copy"}
}

func TestPruneEvictsTheLeastValuableFirst(t *testing.T) {
	t.Parallel()
	p, ranking, order := newMixedProject(t)
	for _, next := range order {
		overview, err := p.Overview(time.Now())
		p.must(err)
		want := slices.DeleteFunc(p.versions(), func(version string) bool { return version == next })
		if report := p.prune(Policy{MaxSize: overview.Stored - 1, Ranking: ranking}); report.Versions != 1 || report.Left != overview.Stored-report.Freed {
			t.Errorf("from %d bytes, the report is %+v", overview.Stored, report)
		}
		p.keeps(want...)
	}
}

func (p *project) retain(r Retention, ranking Ranking) PruneReport {
	p.Helper()
	policy := r.Policy()
	policy.Ranking = ranking
	return p.prune(policy)
}

func TestAMissingFileGoesOnlyOnceItIsOldAndSpaceIsShort(t *testing.T) {
	t.Parallel()
	p, ranking, _ := newMixedProject(t)
	tight := Retention{MaxAge: 30 * day, MaxSize: 1}
	p.age(27 * day)
	p.retain(tight, ranking)
	p.keeps("missing=only copy")
	p.age(2 * day)
	p.retain(Retention{MaxAge: 30 * day}, ranking)
	p.keeps("missing=only copy")
	if report := p.retain(tight, ranking); !slices.Equal(report.Missing.Paths, []string{"missing"}) {
		t.Errorf("the report is %+v", report)
	}
	p.keeps()
}

func TestAPruneThatCannotHelpIsNotDueAgainAtOnce(t *testing.T) {
	p := newProject(t)
	limits := Retention{MaxAge: 30 * day, MaxSize: 100}
	is := func(due bool) {
		t.Helper()
		if pressure, err := p.Pressure(limits, nil); err != nil || pressure.Due != due {
			t.Errorf("the pressure is %+v, %v", pressure, err)
		}
	}
	p.lose("missing", "only copy", 0)
	is(true)
	p.retain(limits, nil)
	is(false)
	p.lose("another", "only copy", 0)
	is(true)
}

func TestArchivesShareABudgetInOneOrder(t *testing.T) {
	at := func(second int64) time.Time { return time.Unix(second, 0) }
	steps := [][]PruneStep{
		{{RankEdit, at(1), 100}, {RankEdit, at(5), 100}},
		{{RankGenerated, at(9), 100}, {RankEdit, at(3), 100}, {RankEdit, at(7), 100}},
		{{RankMissing, at(0), 500}},
	}
	if shares := Apportion(steps, 1200, 1000); !slices.Equal(shares, []int64{100, 200, 0}) {
		t.Errorf("the shares are %v", shares)
	}
}

func TestAnEmptyPolicyTakesNothing(t *testing.T) {
	p, ranking, _ := newMixedProject(t)
	before := p.versions()
	p.prune(Policy{Ranking: ranking})
	p.retain(Retention{}, ranking)
	p.keeps(before...)
}

func TestAPinHoldsWhatItsEventNeeds(t *testing.T) {
	p := newProject(t)
	p.lose("needed", "stays", 0)
	p.lose("other", "goes", 0)
	p.prune(Policy{MaxSize: 1, Ranking: Ranking{{Entry: 1, Rank: RankNoise, Pinned: true}}})
	p.keeps("needed=stays")
}

func TestNoPruneTakesAPinnedEvent(t *testing.T) {
	t.Parallel()
	for name, policy := range map[string]Policy{
		"age":       {Before: time.Now().Add(day)},
		"size":      {MaxSize: 1},
		"path":      {Scope: Scope{Globs: []string{"*"}}},
		"retention": Retention{MaxAge: day, MaxSize: 1}.Policy(),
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
	p, _, _ := newMixedProject(t)
	before := p.versions()
	dry := p.prune(Policy{MaxSize: 1, DryRun: true})
	p.keeps(before...)
	if done := p.prune(Policy{MaxSize: 1}); done.Freed != dry.Freed || done.Versions != dry.Versions || done.Versions != len(before) {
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
	p.prune(Policy{Before: time.Now().Add(-day)})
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

	p.prune(Policy{Scope: Scope{Paths: []string{".env"}}})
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
	p.prune(Policy{Scope: Scope{Paths: []string{".env", "build"}}})
	p.keeps(".env.production~=.env.production~", ".env.production.swp=.env.production.swp", "build.sh~=build.sh~")
}

func TestPruningADatabaseTakesTheRowsInItsJournals(t *testing.T) {
	p := newProject(t)
	p.lose("app.db-wal", "\x37\x7f\x06\x82 a password", 0)
	p.lose("app.db-journal", "\xd9\xd5\x05\xf9 a password", 0)
	p.lose("work-journal", "dear diary", 0)
	p.prune(Policy{Scope: Scope{Paths: []string{"app.db", "work"}}})
	p.keeps("work-journal=dear diary")
}

func TestNothingIsPrunedDuringARecovery(t *testing.T) {
	p := newProject(t)
	p.lose("a", "needed", 0)
	stage, err := p.NewStage(nil)
	p.must(err)
	if _, err := p.Prune(Policy{MaxSize: 1}); err == nil {
		t.Error("Prune went ahead")
	}
	if pressure, err := p.Pressure(Retention{MaxSize: 1}, nil); err != nil || pressure.Due {
		t.Errorf("the pressure is %+v, %v", pressure, err)
	}
	p.must(stage.Close())
	p.keeps("a=needed")
}

func TestDeletionsGoOnDuringAPrune(t *testing.T) {
	p := newProject(t)
	p.lose("old", "goes", 0)
	p.fault = func(label string) error {
		if label == "compact: sync" {
			p.lose("meanwhile", "stays", 0)
		}
		return nil
	}
	p.prune(Policy{MaxSize: 1})
	p.keeps("meanwhile=stays")
}
