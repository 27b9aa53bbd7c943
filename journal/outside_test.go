package journal

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// eachOutside runs test with an archive on the project's disk, and on another if there is one.
func eachOutside(t *testing.T, test func(*project)) {
	for name, parent := range map[string]string{"same disk": "", "other disk": "/dev/shm"} {
		t.Run(name, func(t *testing.T) {
			if _, err := os.Stat(parent); parent != "" && (err != nil || filepath.Separator != '/') {
				t.Skip("there is no second disk")
			}
			test(newProjectWith(t, filepath.Join(tempDir(t, parent), "data", "archive")))
		})
	}
}

func (p *project) holdsOnly(want ...string) {
	p.Helper()
	names, err := Location{Dir: p.root}.Names()
	if slices.Sort(names); err != nil || !slices.Equal(names, want) {
		p.Errorf("the project holds %q, not %q: %v", names, want, err)
	}
}

func TestAnOutsideArchiveKeepsAndRestores(t *testing.T) {
	eachOutside(t, func(p *project) {
		p.lose("_archive", "the user's own", 0)
		p.write("b", "replaced")
		p.write("c", "replacing")
		p.must(p.rename("c", "b"), p.overwrite("b", "new"))
		p.holdsOnly("b")
		if _, err := Open(p.folder, Options{Outside: p.elsewhere}); !errors.Is(err, ErrBusy) {
			p.Errorf("a second Open returned %v", err)
		}
		p.must(p.putBack(false))
		p.holdsOnly("_archive", "b")
		p.keeps("_archive=the user's own", "b=replaced", "b=replacing")
		p.isSound()
	})
}

func TestARecoveryMakesAMissingProjectAgain(t *testing.T) {
	eachOutside(t, func(p *project) {
		p.lose("a", "kept", 0)
		p.close()
		p.must(os.Remove(p.folder))
		p.reopen(Options{})
		p.keeps("a=kept")
		if _, err := os.Stat(p.folder); err == nil {
			p.Error("a query made the folder")
		}
		p.must(p.putBack(false))
		if p.read("a") != "kept" {
			p.Errorf("it holds %q", p.read("a"))
		}
	})
}

func TestAKilledRecoveryLeavesNothingInTheProject(t *testing.T) {
	eachOutside(t, func(p *project) {
		p.lose("a", "kept", 0)
		stage, err := p.NewStage(nil)
		p.must(err)
		closeFolder(&stage.dir)
		p.crash()
		p.reopen(Options{})
		p.holdsOnly()
	})
}

func TestOnlyAnArchiveWithNothingInItIsRemoved(t *testing.T) {
	for name, fill := range map[string]func(*project){
		"nothing": func(*project) {},
		"a mark": func(p *project) {
			_, err := p.AddMark(Mark{Time: time.Now(), Name: "before"})
			p.must(err)
		},
		"a private copy": func(p *project) { p.must(Location{p.dir, currentName}.mkdir()) },
	} {
		t.Run(name, func(t *testing.T) {
			p := newProjectWith(t, filepath.Join(tempDir(t, ""), "archive"))
			if !p.Created() {
				t.Error("it does not count as created")
			}
			fill(p)
			p.close()
			if left, err := os.ReadDir(filepath.Dir(p.elsewhere)); err != nil || (len(left) == 0) != (name == "nothing") {
				t.Errorf("left are %v: %v", left, err)
			}
		})
	}
}
