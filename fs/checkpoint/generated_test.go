package checkpoint

import (
	"fmt"
	"os"
	"slices"
	"testing"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// fakeGit ignores every folder.
type fakeGit struct {
	tracked      []string
	stamp, asked uint32
}

func (g *fakeGit) options() Options {
	return Options{Classes: &class.Tree{
		Ignored: func(string) bool { return true },
		Stamp:   func(string) uint32 { return g.stamp },
		Tracked: func(folder string) []string {
			g.asked++
			return slices.DeleteFunc(slices.Clone(g.tracked), func(file string) bool { return !journal.Under(file, folder) })
		},
	}}
}

func TestGitIsAskedAgainOnlyWhenItsAnswerMayHaveChanged(t *testing.T) {
	for _, file := range []string{"dist/app", "node_modules/pad"} {
		p, git := newProject(t, file), &fakeGit{}
		for _, git.stamp = range []uint32{0, 0, 1, 1} {
			p.take(git.options())
		}
		if git.asked != 2 {
			t.Errorf("git was asked %d times about %s", git.asked, file)
		}
	}
}

func TestOnlyWorkIsKeptOfAToolsFolder(t *testing.T) {
	p := newProject(t, "node_modules/pad/tracked", "node_modules/pad/other", "node_modules/edited", ".venv/pyvenv.cfg")
	git := &fakeGit{tracked: []string{"node_modules/pad/tracked"}}
	p.recordsWith(git.options())
	before, after := git.options(), git.options()
	before.Announced = []string{"node_modules/edited", "node_modules/mine/new"}
	after.Written = before.Announced
	p.recordsWith(before)
	p.write("node_modules/edited", "EDITED")
	p.write("node_modules/mine/new", "new")
	p.recordsWith(after, "write node_modules/edited kept,work node_modules/edited", "create node_modules/mine/new work")
	p.must(os.RemoveAll(p.path("node_modules")), os.RemoveAll(p.path(".venv")))
	p.recordsWith(git.options(), "rmdir .venv cache,missed", "unlink node_modules/edited kept,work EDITED",
		"unlink node_modules/mine/new kept,work new", "rmdir node_modules/mine cache,missed",
		"unlink node_modules/pad/tracked kept,work node_modules/pad/tracked", "rmdir node_modules/pad cache,missed",
		"rmdir node_modules cache,missed")
}

func (p *project) crowd(folder string) {
	for i := range MaxBuildFiles {
		p.write(fmt.Sprint(folder, "/", i), "")
	}
}

func TestABuildFolderIsKeptUpToItsLimits(t *testing.T) {
	p, git := newProject(t, "build/key", "build/z/key", "build/node_modules/pad"), &fakeGit{}
	p.crowd("build/objects")
	p.write("build/image", "")
	p.must(os.Truncate(p.path("build/image"), MaxBuildBytes))
	result := p.take(git.options())
	if want := []string{"build/image", "build/node_modules", "build/objects"}; !slices.Equal(result.Generated, want) || result.Files != 2 {
		t.Errorf("%d files are kept, and %q left out", result.Files, result.Generated)
	}
	p.must(os.RemoveAll(p.path("build")))
	p.recordsWith(git.options(), "unlink build/image cache,missed", "unlink build/key kept,cache build/key",
		"rmdir build/node_modules cache,missed", "rmdir build/objects cache,missed",
		"unlink build/z/key kept,cache build/z/key", "rmdir build/z cache", "rmdir build cache")
}

func TestAFolderThatOutgrowsTheLimitKeepsWhatItLostMeanwhile(t *testing.T) {
	p, git := newProject(t, "build/deleted", "build/edited", "build/same"), &fakeGit{}
	p.recordsWith(git.options())
	p.crowd("build")
	p.write("build/edited", "EDITED")
	p.must(os.Remove(p.path("build/deleted")))
	p.recordsWith(git.options(), "write build/edited kept,cache build/edited", "unlink build/deleted kept,cache build/deleted")
	p.recordsWith(git.options())
}

func TestAFolderThatIsLeftOutIsSeenToMove(t *testing.T) {
	p := newProject(t, "node_modules/pad/index")
	p.records()
	p.must(os.Rename(p.path("node_modules"), p.path("aside")))
	p.records("rename node_modules aside")
	p.logged(journal.Rename, "aside", "node_modules")
	p.records()
	if result := p.take(Options{}); result.Files != 0 {
		t.Errorf("%d copies stay", result.Files)
	}
}
