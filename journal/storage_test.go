package journal

import (
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keepfs/keepfs/journal/internal/pieces"
)

func noise(seed byte, size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return string(data)
}

// mountedWithoutClones is a project in which large copies become pieces.
func mountedWithoutClones(t *testing.T) *project {
	t.Parallel()
	p := newProject(t)
	p.write("probe", "x")
	if d, err := p.draftCopy(Location{p.root, "probe"}, &Meta{Size: 1}, CloneOnly, false); err == nil {
		d.discard()
		t.Skip("this disk clones files of any size")
	}
	p.must(p.Mounted())
	return p
}

func (p *project) hasNoSparePiece() {
	p.Helper()
	var named pieces.List
	p.must(p.eachList(time.Time{}, func(_ string, list pieces.List) { named = append(named, list...) }))
	files, err := listFolder(p.lists.piecesDir)
	p.must(err)
	for _, file := range files {
		if !strings.Contains(string(named.Text()), file+"\n") {
			p.Errorf("no list names the piece %s", file)
		}
	}
}

// keepsLarge is keeps, for versions that are too long to print.
func (p *project) keepsLarge(want ...string) {
	p.Helper()
	if got := p.versions(); !slices.Equal(got, want) {
		p.Errorf("the archive keeps %.20q, not %.20q", got, want)
	}
}

func (p *project) usage() int64 {
	p.Helper()
	bytes, err := p.Usage()
	p.must(err)
	return bytes
}

func TestAWriteWaitsForPiecesOnlyIfFewAreNew(t *testing.T) {
	p, first := mountedWithoutClones(t), noise(1, Large)
	second := "edit" + first
	p.write("table", first)
	p.must(p.overwrite("table", second))
	if !p.keptAt(1).exists() {
		t.Error("the first version is no plain copy")
	}
	p.must(p.cutSome(time.Time{}), p.overwrite("table", ""))
	if p.keptAt(1).exists() || p.keptAt(2).exists() {
		t.Error("a version is still a plain copy")
	}
	p.keepsLarge("table="+first, "table="+second)
	p.isSound()
}

func TestSharedPiecesAreFreedWithTheirLastVersion(t *testing.T) {
	p, content := mountedWithoutClones(t), noise(1, Large)
	for _, name := range []string{"one", "other"} {
		p.write(name, name+content)
		p.must(p.overwrite(name, ""), p.cutSome(time.Time{}))
	}
	both := p.usage()
	if both < Large || both > Large*5/4 {
		t.Errorf("they take %d bytes", both)
	}
	if pressure, err := p.Pressure(Retention{MaxSize: Large * 3 / 2}, nil); err != nil || pressure.Due {
		t.Errorf("the pressure is %+v, or %v", pressure, err)
	}
	if report := p.prune(Policy{Scope: Scope{Paths: []string{"one"}}}); report.Freed > Large/4 || report.Left != p.usage() {
		t.Errorf("from %d bytes, the report is %+v, and %d are left", both, report, p.usage())
	}
	p.keepsLarge("other=other" + content)
	p.hasNoSparePiece()
}

func TestAPruneStopsTheCuttingOfItsVersion(t *testing.T) {
	p := mountedWithoutClones(t)
	p.write("secret", noise(1, Large))
	p.must(p.overwrite("secret", ""))
	if !p.beginCut(&p.uncut[0]) || p.cutter.cut.Run(p.cutter.file, Large, Large, time.Now()) == nil {
		t.Fatal("no cut is under way")
	}
	p.prune(Policy{Scope: Scope{Paths: []string{"secret"}}})
	p.hasNoSparePiece()
	p.must(p.cutSome(time.Time{}))
	p.keeps()
	p.isSound()
}

func TestAListWithoutARecordIsAdopted(t *testing.T) {
	p := mountedWithoutClones(t)
	p.write("table", "rows")
	p.must(os.Truncate(p.path("table"), Large))
	content := p.read("table")
	p.must(p.overwrite("table", ""), p.keptListAt(1).Link(p.keptListAt(7)))
	p.crash()
	p.reopen(Options{})
	p.keepsLarge("table="+content, OrphanFolder+"/7="+content)
}

func TestAVersionIsNotLinkedToAFileThatIsStillOpenNorLentWithALink(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux can tell that a file is not open")
	}
	p := mountedWithoutClones(t)
	p.write("notes", "idea")
	open, err := os.OpenFile(p.path("notes"), os.O_WRONLY, 0)
	p.must(err, p.unlink("notes", 0))
	p.lose("notes", "idea", 0)
	p.lose("notes", "idea", 0)
	p.must(p.hashSome(time.Now().Add(time.Minute)), p.Freeze(1, int(open.Fd())))
	_, err = open.WriteString("oops")
	p.must(err, open.Close())
	p.keeps("notes=idea", "notes=idea", "notes=idea")
	for i, e := range p.entries() {
		if p.isMovable(&e) != (i == 0) {
			t.Errorf("version %d may be lent: %t", e.ID, i != 0)
		}
	}
}

func TestAnUpgradeMayBeCutShortAnywhere(t *testing.T) {
	t.Parallel()
	const old = formatPrefix + "1\n"
	for name, left := range map[string]struct {
		format  string
		missing []string
	}{
		"not begun":            {old, []string{listsName, piecesName}},
		"after its number":     {formatLine, []string{listsName, piecesName}},
		"between its folders":  {formatLine, []string{listsName}},
		"with the other alone": {formatLine, []string{piecesName}},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t)
			p.lose("notes", "idea", 0)
			p.crash()
			p.write("_archive/"+formatName, left.format)
			p.write("_archive/"+scratchName+"/"+formatName, "keepfs arch")
			for _, folder := range left.missing {
				p.must(os.Remove(p.path("_archive/" + folder)))
			}
			p.reopen(Options{})
			p.keeps("notes=idea")
			p.isSound()
			if p.read("_archive/"+formatName) != formatLine || p.lists.store == nil {
				t.Error("it has not been upgraded")
			}
		})
	}
}

// Windows can only flush files one by one. If that waited for Commit, no deadline would bound it.
func TestEachCopyIsFlushedAsItIsMade(t *testing.T) {
	p := newProject(t)
	private, err := p.PrivateCopy()
	p.must(err, private.Begin())
	defer private.Close()
	flushes := uint64(0)
	p.fault = func(label string) error {
		if label == "copy: flush, taken" {
			flushes++
		}
		return nil
	}
	for slot := uint64(1); slot <= 3; slot++ {
		p.write("file", noise(byte(slot), 10))
		file, err := Location{p.root, "file"}.Open()
		p.must(err)
		_, err = private.Add(slot, &Original{Path: "file", File: file, Size: 10, Stored: 4096, Limit: 4096})
		p.must(err, file.Close())
		if flushes != slot {
			t.Fatalf("%d flushes after %d copies", flushes, slot)
		}
	}
}
