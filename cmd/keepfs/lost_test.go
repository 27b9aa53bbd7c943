//go:build linux

package main

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
)

// lostPaths returns, in order, the paths that `lost` lists.
func (w *world) lostPaths(args ...string) string {
	w.Helper()
	var paths []string
	for _, row := range w.rows(append([]string{"lost"}, args...)...) {
		paths = append(paths, row.Path)
	}
	slices.Sort(paths)
	return strings.Join(paths, " ")
}

// recorders are the two ways of keeping. begin starts one, and after follows each command.
var recorders = map[string]struct{ begin, after string }{
	"mount":       {"cd / && keepfs mount ~/kenku", "true"},
	"checkpoints": {"keepfs checkpoint", "keepfs checkpoint"},
}

func TestWhatIsLost(t *testing.T) {
	t.Parallel()
	const built = "echo dist/ >> .gitignore; mkdir dist; echo 1 > dist/app"
	const side = "git stash -q; git checkout -qb side; echo s > s; git add s; git commit -qm s; git checkout -q main"
	const template = "seq -f '# setting %g' 9 | tee template > .env; echo KEY=1 >> .env; git add template; git commit -qm t"
	const behind = "seq 99 >> build.sh; git commit -qam long; git clone -q . ../up; echo up >> ../up/build.sh; git -C ../up commit -qam up"
	for _, test := range []struct{ setup, commands, lost string }{
		{template, "cp template .env", ".env"},
		{behind + "; echo fix >> build.sh", "git fetch -q ../up && git reset -q --hard FETCH_HEAD", "build.sh"},
		{behind, "git pull -q ../up", ""},
		{"", "git commit -q --amend -m other && git gc -q", ""},
		{"", "rm notes.txt build.sh", "notes.txt"},
		{"", "echo KEY=changeme > .env | : > notes.txt", ".env notes.txt"},
		{"", "sed -i s/main/entry/ src/main.js | git commit -qam edit", ""},
		{"", "sed -i s/main/entry/ src/main.js && git commit -qam edit", ""},
		{"", "sed -i s/main/entry/ src/main.js | mv src lib", ""},
		{"seq 99 >> build.sh; git commit -qam long; echo fix >> build.sh", "git reset -q --hard", "build.sh"},
		{"", "git add notes.txt | git reset -q --hard", "notes.txt src/main.js"},
		{"", "git stash -qu", ""},
		{"", "git stash -q | git stash pop -q | echo more >> src/main.js", ""},
		{"git stash -q", "git stash drop -q", ".git/logs/refs/stash"},
		{side, "git checkout -q side | git commit -q --amend -m other | git gc -q", ""},
		{"git stash -q", "git stash drop -q; echo more >> notes.txt", ".git/logs/refs/stash"},
		{side, "git branch -qD side", ".git/refs/heads/side"},
		{side + "; git gc -q", "git branch -qD side", ".git/packed-refs"},
		{side, "git merge -q side | git branch -qd side", ""},
		{"", "git worktree add -q wt | git worktree remove wt", ""},
		{"", "cp notes.txt copy | rm notes.txt", ""},
		{"", "mv notes.txt notes.txt~; echo 'idea, and more' > notes.txt; rm notes.txt~", ""},
		{built, "rm -r dist node_modules", ""},
		{"mkdir build; echo mine > build/script", "rm -r build", "build/script"},
		{"cp /bin/true app", "cp /bin/cat app", ""},
	} {
		for name, recorder := range recorders {
			t.Run(name+"/"+test.commands, func(t *testing.T) {
				w := parallelWorld(t).furnish()
				w.sh(test.setup)
				w.sh(recorder.begin)
				for command := range strings.SplitSeq(test.commands, " | ") {
					w.sh(command)
					w.sh(recorder.after)
				}
				if got := w.lostPaths(); got != test.lost {
					t.Fatalf("got %q, want %q:\n%s", got, test.lost, w.keepfs("lost", "--all").stdout)
				}
				w.keepfs("restore", "--lost")
				if got := w.lostPaths(); got != "" {
					t.Errorf("after restore --lost, %q is still lost", got)
				}
				w.sh("git fsck")
			})
		}
	}
}

func TestRestoreLostBringsBackAWholeRepository(t *testing.T) {
	w := parallelWorld(t).furnish()
	before := w.snapshot()
	w.mount()
	w.sh("rm -rf .git data")
	w.keepfs("restore", "--lost")
	w.is(before)
	w.sh("git fsck")
}

func TestAFreshCloneInItsPlaceLosesUnpushedCommits(t *testing.T) {
	t.Parallel()
	for name, recorder := range recorders {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t).furnish()
			w.sh(`git clone -q . ../up; git clone -q "file://$HOME/up" sub; git -C sub commit -q --allow-empty -m unpushed`)
			w.sh(recorder.begin)
			w.sh(`rm -r -f sub/.git/objects sub && git clone -q "file://$HOME/up" sub`)
			w.says(w.lostPaths(), "sub/.git/refs/heads/")
			w.keepfs("restore", "--lost")
			w.says(w.in("sub").sh("git fsck && git log").stdout, "unpushed")
		})
	}
}

func TestAStashInAReftableIsLostIfDroppedButNotIfPopped(t *testing.T) {
	t.Parallel()
	for name, recorder := range recorders {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t)
			w.needReftable()
			w.sh(`git init -q --ref-format=reftable; touch a; git add a; git commit -qm a
				for name in oldest middle newest; do echo $name > a; git stash -qm $name; done`)
			w.sh(recorder.begin)
			w.sh("git stash pop -q")
			if got := w.lostPaths(); got != "" {
				t.Errorf("after a pop, %q is lost", got)
			}
			w.sh("git stash drop -q 'stash@{1}'")
			w.says(w.keepfs("lost").stdout, "a stash was dropped")
			w.keepfs("restore", "--lost")
			w.says(w.sh("git fsck && git stash list").stdout, "oldest", "middle")
		})
	}
}

func TestPuttingOneEventsLossBackLeavesALaterOneOpen(t *testing.T) {
	w := mountedWith(t, "echo first > notes")
	w.sh("rm notes")
	w.sh("echo second > notes")
	w.sh("rm notes")
	w.keepfs("restore", "--lost", "--event", "1")
	w.says(w.keepfs("lost").stdout, "restore --lost --event 3")
	w.follow(w.expect(3, "keepfs", "restore", "--lost", "--event", "3").stderr, "to replace it: ")
	w.holds("notes", "second\n")
}

func TestAnUndoLeavesOpenWhatItCouldNotBringBack(t *testing.T) {
	w := mountedWith(t, "echo one > one; echo two > two")
	w.sh("rm one two")
	w.keepfs("prune", "--path", "one")
	w.expect(3, "keepfs", "undo", "1")
	const pruned = "only git or a backup may have them: one"
	w.says(w.keepfs("lost").stdout, pruned)
	w.says(w.keepfs("lost", "--all").stdout, pruned)
	w.says(w.keepfs("lost", "--json").stdout, `"one"`)
	w.says(w.keepfs("restore", "--lost").stdout, pruned)
	w.says(w.expect(3, "keepfs", "restore", "--lost", "one").stderr, pruned)
}

func TestRetentionSparesTrackedWorkInAnIgnoredBuildFolder(t *testing.T) {
	w := parallelWorld(t)
	w.sh(`git init -q; mkdir -p src/build dist ~/.config/keepfs; echo a > src/build/tool.go; git add -A; git commit -qm first
		printf '%s\n' build/ dist/ > .gitignore; seq 999 | tee -a src/build/tool.go > dist/app
		printf '[retention]\nmax_size = "1KiB"\n' > ~/.config/keepfs/config.toml`)
	w.mount()
	w.sh("rm -r src dist")
	w.keepfs("prune")
	w.keepfs("restore", "--lost")
	w.says(w.read("src/build/tool.go"), "999")
	w.says(w.keepfs("lost").stdout, "dist/: generated, deleted and not kept")
}

func TestUndoTakesBackTheLastPromptThatChangedFiles(t *testing.T) {
	eachWay(t, func(w *world, _ bool) {
		agent := w.puppet("one")
		agent.prompt("First")
		agent.writes("a", "good")
		agent.prompt("Second")
		agent.writes("a", "bad")
		agent.bash("rm b; echo made > new")
		agent.tell("Stop", nil)
		w.sh("echo later > mine")
		agent.prompt("What have you done?")
		w.says(w.keepfs("undo", "--prompt", "last").stdout, "Second")
		w.sh("cmp b c && test ! -e new")
		w.holds("a", "good\n")
		w.holds("mine", "later\n")
		w.run("keepfs", "undo", "--prompt", "last")
		w.holds("mine", "later\n")
	})
}

func TestRestoreLostTakesTheEarliestVersionAndNamesTheRest(t *testing.T) {
	w := mountedWith(t, "echo first > notes; seq 9 > list")
	w.sh("echo second > notes")
	w.sh("echo third > notes; sed -i 1d list")
	restored := w.keepfs("restore", "--lost", "--force").stdout
	w.holds("notes", "first\n")
	w.holds("list", "2\n3\n4\n5\n6\n7\n8\n9\n")
	w.says(restored, "What was there before is kept: notes")
	if got := w.lostPaths(); got != "notes" {
		t.Errorf("with one of two versions back, %q is lost", got)
	}
	w.follow(restored, "To take this back: ")
	if got := w.lostPaths(); got != "notes notes" {
		t.Errorf("once the recovery is undone, %q is lost", got)
	}
	w.follow(restored, "To have that version instead: ")
	w.holds("notes", "second\n")
}

func TestLostKeepsToItsPathsAndTime(t *testing.T) {
	w := mountedWith(t, "mkdir dir; echo 1 | tee dir/a b c")
	w.sh("rm dir/a b")
	then := instant()
	w.sh("rm c")
	if got := w.lostPaths("dir") + "," + w.lostPaths("--since", then); got != "dir/a,c" {
		t.Errorf("got %q", got)
	}
	w.says(w.expect(1, "keepfs", "lost", "dri").stderr, "matches nothing")
	w.expect(2, "keepfs", "restore", "--lost", "--at", then)
	w.keepfs("restore", "--lost", "dir")
	w.holds("dir/a", "1\n")
	w.lacks("b", "c")
}

func TestLostGivesEveryWorthWithItsReason(t *testing.T) {
	w := newWorld(t).furnish()
	w.report("(echo 1 > scratch)", "rm scratch build.sh notes.txt", "rm -r node_modules", "sed -i s/main/x/ src/main.js")
	want := map[string]string{"scratch": "draft", "build.sh": "spare", "notes.txt": "lost", "node_modules/pad/index.js": "generated", "src/main.js": "edited"}
	for line := range strings.Lines(w.keepfs("lost", "--all", "--json").stdout) {
		var got struct{ Path, Worth, Reason string }
		w.must(json.Unmarshal([]byte(line), &got))
		if got.Worth == want[got.Path] && got.Reason != "" {
			delete(want, got.Path)
		}
	}
	if len(want) > 0 {
		t.Errorf("missing: %v", want)
	}
	w.says(w.keepfs("lost", "--all").stdout, "build.sh: spare (git has it)", "notes.txt: deleted", "not protected since")
}

func TestWhatWasNotKeptIsListedAndNotPassedOffAsBack(t *testing.T) {
	w := parallelWorld(t)
	w.configure(`exclude = ["secret"]`)
	w.sh("echo 1 | tee secret notes")
	w.mount()
	w.sh("rm secret notes")
	w.says(w.keepfs("lost").stdout, "secret: not kept")
	w.says(w.expect(3, "keepfs", "restore", "--lost").stderr, "secret: not kept")
	w.holds("notes", "1\n")
}

func TestARecoveryPrintsItsStepsAsJSON(t *testing.T) {
	w := mountedWith(t, "echo old > notes")
	w.sh("rm notes; echo new > other")
	type step struct {
		Action, Path, Type, Command string
		Size                        int64
	}
	var got []step
	for line := range strings.Lines(w.keepfs("undo", "--json").stdout) {
		got = append(got, step{})
		w.must(json.Unmarshal([]byte(line), &got[len(got)-1]))
	}
	if want := []step{{"restore", "notes", "file", "rm notes; echo new > other", 4}, {"remove", "other", "file", "", 4}}; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
	w.holds("notes", "old\n")
}

func TestASkippedVersionIsReported(t *testing.T) {
	w := newWorld(t)
	w.write("db", "0\n")
	report := w.report("(for i in $(seq 100); do echo $i 1<> db; done)")
	w.says(report, "NOT all", "db: not kept")
	w.says(w.keepfs("log").stdout, "not kept")
}

func TestARecoverySaysWhenNobodyWasWatching(t *testing.T) {
	for _, recovery := range []string{"undelete notes", "keepfs restore notes", "keepfs undo 1"} {
		w := newWorld(t)
		w.write("notes", "old\n")
		w.keepfs("run", "--", "rm", "notes")
		w.says(w.sh(recovery).stdout, "not protected since")
	}
}

func TestLostNamesOrphans(t *testing.T) {
	w := mountedWith(t, "echo 1 > notes")
	w.sh("rm notes")
	w.unmount()
	w.sh("(cd " + restingArchive + "; chmod u+w kept; echo stray > kept/99); keepfs verify --repair; true")
	w.says(w.keepfs("lost").stdout, "keepfs-orphans/99: found in the archive without its name")
}
