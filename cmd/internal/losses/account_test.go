package losses

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
)

const essay = "one\ntwo\nthree\nfour\nfive\nsix\n"

// Each case destroys one version first, whose worth it checks, and whether that is an open loss.
func TestTheWorthOfAVersion(t *testing.T) {
	const branch = "refs/heads/spike"
	for name, test := range map[string]struct {
		play   func(f *fake)
		reason string
		open   bool
	}{
		"a deleted file":     {func(f *fake) { f.run("rm a").remove("a") }, "deleted", true},
		"an emptied file":    {func(f *fake) { f.run(": > a").write("a", "") }, "emptied", true},
		"a rewrite":          {func(f *fake) { f.run("vi a").write("a", strings.ToUpper(essay)) }, "mostly replaced", true},
		"an edit":            {func(f *fake) { f.run("vi a").write("a", essay+"seven\n") }, "most of it lives on", false},
		"a committed file":   {func(f *fake) { f.commit("a").run("rm a").remove("a") }, "git has it", false},
		"a copied file":      {func(f *fake) { f.run("cp a b").write("b", essay).run("rm a").remove("a") }, "the same bytes are in b", false},
		"a package":          {func(f *fake) { f.run("rm -r node_modules").remove("node_modules/a") }, "a tool makes it again", false},
		"the agent's draft":  {func(f *fake) { f.agentRuns("Write b").write("b", "b").agentRuns("rm b").remove("b") }, "a draft of the same turn", false},
		"the user's new one": {func(f *fake) { f.run("vi b").write("b", "b").agentRuns("rm b").remove("b") }, "deleted", true},
		"an edit that git threw back": {func(f *fake) {
			f.commit("a").files["a"] = fakeFile{essay + "seven\n", f.now}
			f.run("git checkout a").write("a", essay)
		}, "thrown back to what git has", true},
		"a file that was typed again": {func(f *fake) { f.run("rm a").remove("a").run("vi a").write("a", essay) }, "most of it lives on", false},
		"a recovered file":            {func(f *fake) { f.run("rm a").remove("a").recovers(1).putBack() }, "most of it lives on", false},
		"a recovery that was undone":  {func(f *fake) { f.run("rm a").remove("a").recovers(1).putBack().recovers(2).remove("a") }, "deleted", true},
		"one that was undone after an edit": {func(f *fake) {
			f.run("rm a").remove("a").recovers(1).putBack().run("vi a").write("a", essay+"seven\n").recovers(2).remove("a")
		}, "deleted", true},
		"a branch": {func(f *fake) { f.run("git branch -D spike").dropsRef(branch, "c1", "") }, "a branch or tag was deleted", true},
		"a merged branch": {func(f *fake) {
			f.run("git branch -d spike").dropsRef(branch, "c1", "").held["c1"] = true
		}, "git still has its commits", false},
		"a branch whose name was reused": {func(f *fake) { f.run("git branch -D spike").dropsRef(branch, "c1", "c2") }, "a branch or tag was deleted", true},
		"a branch that came back and was amended": {func(f *fake) {
			f.run("git branch -D spike").dropsRef(branch, "c1", "c2").had[branch+" c1"] = true
		}, "git still has its commits", false},
		"a remote's branch": {func(f *fake) { f.run("git fetch -p").dropsRef("refs/remotes/up/spike", "c1", "") }, "git still has its commits", false},
		"a dropped stash":   {func(f *fake) { f.run("git stash drop").dropsRef(restore.Stash, "c1", "") }, "a stash was dropped", true},
		"a popped stash": {func(f *fake) {
			f.run("sh script").dropsRef(restore.Stash, "c1", "").write("stashed", essay)
		}, "git still has its commits", false},
	} {
		f := newFake("a", essay, "node_modules/a", essay, ".git/packed-refs", "all")
		test.play(f)
		if v := f.account(t).Versions[0]; !strings.HasPrefix(v.Reason, test.reason) || v.Open() != test.open {
			t.Errorf("%s is %s (%s), and open is %v", name, v.Worth, v.Reason, v.Open())
		}
	}
}

func TestMendingLeavesLaterWorkUnlessForced(t *testing.T) {
	f := newFake("gone", essay, "edited", essay, "committed", essay, "dir/in", essay, ".git/packed-refs", "all")
	f.run("sh accident").remove("gone").remove("dir/in").write("edited", "junk").write("committed", "module")
	f.dropsRef("refs/heads/free", "c1", "").run("git branch -D taken").dropsRef("refs/heads/taken", "c2", "c3")
	f.now = f.now.Add(time.Minute)
	f.run("git commit").commit("committed")
	f.changed = map[string]bool{"edited": true, "dir": true}
	for force, want := range map[bool]struct{ back, left []string }{
		false: {[]string{".git/packed-refs", "gone", "refs/heads/free"}, []string{
			".git/packed-refs: refs/heads/taken has other commits now", "committed: it has been committed since",
			"dir/in: a later file has the name of its folder", "edited: it has been changed since",
		}},
		true: {back: []string{".git/packed-refs", ".git/packed-refs", "committed", "dir/in", "edited", "gone", "refs/heads/free", "refs/heads/taken"}},
	} {
		mending, err := f.account(t).Mend(force)
		if err != nil {
			t.Fatal(err)
		}
		back, left := homes(mending.versions), []string(nil)
		for _, c := range mending.refs {
			back = append(back, c.Name)
		}
		for _, loss := range mending.Left {
			left = append(left, loss.Home()+": "+loss.Why)
		}
		slices.Sort(back)
		slices.Sort(left)
		if !slices.Equal(back, want.back) || !slices.Equal(left, want.left) {
			t.Errorf("with force %v, it brings back %q and leaves %q", force, back, left)
		}
	}
}

func TestOfTwoLossesAtOnePathTheLaterStaysOpen(t *testing.T) {
	f := newFake("a", essay)
	f.run("rm a").remove("a").run("vi a").write("a", "second").run("rm a").remove("a")
	mending, err := f.account(t).Mend(false)
	if err != nil || len(mending.versions) != 1 || mending.versions[0].ID != 1 || len(mending.Superseded) != 1 {
		t.Fatalf("got %+v, %v", mending, err)
	}
	f.recovers(1).putBack()
	if open := f.account(t).Losses(); len(open) != 1 || open[0].Event.ID != 3 {
		t.Errorf("the open losses are %+v", open)
	}
}

func TestALossIsOpenAgainEvenIfItsCopyLeftTheArchive(t *testing.T) {
	f := newFake("a", essay)
	f.run("rm a").remove("a").recovers(1).putBack().recovers(2).remove("a")
	f.entries[0].Flags = journal.Moved
	if open := f.account(t).Losses(); len(open) != 1 || open[0].Open[0].ID != 3 {
		t.Errorf("the open losses are %+v", open)
	}
}
