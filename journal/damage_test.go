package journal

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

// newClosedProject has three checksummed versions, numbered 1 to 3.
func newClosedProject(t *testing.T) *project {
	p := newProject(t)
	for _, name := range []string{"a", "b", "c"} {
		p.lose(name, "bytes of "+name, 0)
	}
	p.isSound()
	p.close()
	return p
}

// edit changes a file of the archive as a failing disk would: its mtime stays.
func (p *project) edit(name string, change func(string) string) {
	p.Helper()
	name = "_archive/" + name
	info, err := os.Stat(p.path(name))
	p.must(err)
	p.write(name, change(p.read(name)))
	p.must(os.Chtimes(p.path(name), info.ModTime(), info.ModTime()))
}

func (p *project) unlock() {
	p.must(os.Chmod(p.path("_archive"), 0o700), os.Chmod(p.path("_archive/kept"), 0o700))
}

func (p *project) erase(name string) {
	p.unlock()
	p.must(os.Remove(p.path("_archive/" + name)))
}

func replacing(old, with string) func(string) string {
	return func(s string) string { return strings.ReplaceAll(s, old, with) }
}

func halve(s string) string { return s[:len(s)/2] }

func TestDamageIsFoundAndRepaired(t *testing.T) {
	t.Parallel()
	a, b, c := "a=bytes of a", "b=bytes of b", "c=bytes of c"
	for _, test := range []struct {
		name     string
		damage   func(*project)
		harmless bool // Verify need not mention it
		want     []string
	}{
		{name: "index missing", damage: func(p *project) { p.erase("index.db") }},
		{name: "index empty", damage: func(p *project) { p.write("_archive/index.db", "") }},
		{name: "index cut short", damage: func(p *project) { p.edit("index.db", func(s string) string { return s[:9000] }) }},
		{name: "index zeroed", damage: func(p *project) { p.edit("index.db", func(s string) string { return string(make([]byte, len(s))) }) }},
		{name: "index value flipped", damage: func(p *project) { p.edit("index.db", replacing("\tb\t", "\tx\t")) }},
		{name: "index key flipped", damage: func(p *project) { p.edit("index.db", replacing("b\x00\x00", "x\x00\x00")) }},
		{name: "log line flipped", damage: func(p *project) { p.edit("log", replacing("\tb\t", "\tx\t")) }},
		{name: "log's first line flipped", damage: func(p *project) { p.edit("log", replacing("start", "stArt")) }},
		{name: "log cut short", damage: func(p *project) { p.edit("log", halve) }},
		{name: "log missing", damage: func(p *project) { p.erase("log") }},
		{name: "log torn", harmless: true, damage: func(p *project) { p.edit("log", func(s string) string { return s + "0badc0de\t4\t1" }) }},
		{name: "log ends in zeros", harmless: true, damage: func(p *project) { p.edit("log", func(s string) string { return s + "\x00\x00\x00" }) }},
		{name: "format missing", harmless: true, damage: func(p *project) { p.erase("FORMAT") }},
		{name: "kept file missing", want: []string{a, c}, damage: func(p *project) { p.erase("kept/2") }},
		{name: "orphan", want: []string{a, b, c, OrphanFolder + "/4=stray"}, damage: func(p *project) {
			p.unlock()
			p.write("_archive/kept/4", "stray")
			p.must(os.Chmod(p.path("_archive"), modeAtRest))
		}},
		{name: "log line flipped and index missing", want: []string{a, c, OrphanFolder + "/2=bytes of b"}, damage: func(p *project) {
			p.edit("log", replacing("\tb\t", "\tx\t"))
			p.erase("index.db")
		}},
		{
			name: "log and index missing", damage: func(p *project) { p.erase("log"); p.erase("index.db") },
			want: []string{OrphanFolder + "/1=bytes of a", OrphanFolder + "/2=bytes of b", OrphanFolder + "/3=bytes of c"},
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			p := newClosedProject(t)
			test.damage(p)
			p.reopen(Options{Inspect: true})
			if len(p.verify(false)) == 0 && !test.harmless {
				t.Error("Verify found nothing")
			}
			p.close()
			p.reopen(Options{Inspect: true})
			p.verify(true)
			p.begin("rm")
			p.lose("d", "later", 0)
			p.close()

			p.reopen(Options{Inspect: true})
			p.isSound()
			if test.want == nil {
				test.want = []string{a, b, c}
			}
			p.keeps(append(test.want, "d=later")...)
		})
	}
}

func TestADamagedVersionIsNeverRestored(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(string) string{"flipped": replacing("of", "OF"), "cut short": halve} {
		t.Run(name, func(t *testing.T) {
			p := newClosedProject(t)
			p.edit("kept/1", change)
			p.reopen(Options{})
			if _, err := p.Check(1); !errors.Is(err, errDamaged) {
				t.Errorf("Check returned %v", err)
			}
			if err := p.putBack(false); err == nil || p.read("a") != "" {
				t.Errorf("restored %q: %v", p.read("a"), err)
			}
			if found := p.verify(true); len(found) != 1 || found[0].Path != "a" || found[0].Repairable || p.read("_archive/kept/1") == "" {
				t.Errorf("Verify found %+v, and left %q", found, p.read("_archive/kept/1"))
			}
		})
	}
}

// The head of a page says what it is and where its items are, which bbolt believes.
func TestNoFlippedPageHeadChangesAnAnswer(t *testing.T) {
	t.Parallel()
	if !sys.OpenFilesMove {
		t.Skip("the test cannot overwrite an index that bbolt has left mapped")
	}
	p := newClosedProject(t)
	index, log := p.read("_archive/index.db"), p.read("_archive/log")
	for page := 0; page < len(index); page += os.Getpagesize() {
		for _, offset := range []int{0, 8, 10, 12, 16, 20, 24, 28} {
			if strings.Trim(index[page:page+32], "\x00") == "" {
				continue
			}
			flipped := []byte(index)
			flipped[page+offset] ^= 0x03
			p.edit("index.db", func(string) string { return string(flipped) })
			p.write("_archive/log", log)
			p.reopen(Options{})
			named, err := p.Entries(Query{Scope: Scope{Paths: []string{"c"}}})
			if got := p.versions(); err != nil || len(named) != 1 || !slices.Equal(got, []string{"a=bytes of a", "b=bytes of b", "c=bytes of c"}) {
				t.Errorf("byte %d+%d: kept %q, with %d entries for c: %v", page, offset, got, len(named), err)
			}
			p.close()
		}
	}
}

func TestANewEntryNeverReplacesAnOrphan(t *testing.T) {
	p := newProject(t)
	for id := 1; id <= 3; id++ {
		p.write(fmt.Sprint("_archive/kept/", id), "stray")
	}
	p.lose("a", "deleted", 0)
	p.write("b", "replaced")
	p.write("c", "replacing")
	p.write("_archive/kept/5", "stray")
	p.must(p.rename("c", "b"))
	p.verify(true)
	p.keeps("a=deleted", "b=replaced", OrphanFolder+"/1=stray", OrphanFolder+"/2=stray", OrphanFolder+"/3=stray", OrphanFolder+"/5=stray")
}

func TestAMoveOutOfGitsWayIsFinished(t *testing.T) {
	if !sys.LocksFolders {
		t.Skip("no archive moves here")
	}
	parts := []string{formatName, logName, keptName, indexName}
	for moved := range len(parts) + 1 {
		p := newClosedProject(t)
		p.unlock()
		p.must(os.Mkdir(p.path("_archive/.git"), 0o700))
		for _, name := range parts[:moved] {
			p.must(os.Rename(p.path("_archive/"+name), p.path("_archive/.git/"+name)))
		}
		p.reopen(Options{})
		p.keeps("a=bytes of a", "b=bytes of b", "c=bytes of c")
		p.isSound()
		if left, err := os.ReadDir(p.path("_archive")); err != nil || len(left) != 1 {
			t.Errorf("left are %v: %v", left, err)
		}
	}
}

func TestOnlyOneOpenAtATime(t *testing.T) {
	if _, err := Open(newProject(t).folder, Options{}); !errors.Is(err, ErrBusy) {
		t.Errorf("a second Open returned %v", err)
	}
}
