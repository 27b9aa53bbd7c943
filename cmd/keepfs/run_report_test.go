//go:build linux

package main

import (
	"regexp"
	"strings"
	"testing"
)

// report runs each line as a command of its own under keepfs run, and returns the report.
func (w *world) report(lines ...string) string {
	w.Helper()
	return w.expect(0, confined("auto", "set -m\n"+strings.Join(lines, "\n"))...).stderr
}

// paste runs the commands that a report gives for its losses.
func (w *world) paste(report string) {
	w.Helper()
	for line := range strings.Lines(report) {
		if _, command, ok := strings.Cut(line, "to get back: "); ok {
			w.sh(command)
		}
	}
}

func (w *world) omits(output, word string) {
	w.Helper()
	if strings.Contains(output, word) {
		w.Errorf("%q is in:\n%s", word, output)
	}
}

func TestRunSuggestsCommandsThatWorkDespiteLaterChanges(t *testing.T) {
	w := newWorld(t).furnish()
	w.sh("mkdir many && for n in a b c many/{1..5}; do echo $n > $n; done")
	before := w.snapshot()
	report := w.report("cp /dev/null a", "(echo new > a)", "rm b", "(echo new > b)", "(rm -r many; echo 1 > c)", "(echo 2 > c)")
	for _, advice := range regexp.MustCompile(`to get back: (.*)`).FindAllStringSubmatch(report, -1) {
		if result := w.run("bash", "-c", advice[1]); result.status != 0 {
			w.follow(result.stderr, "to replace it: ")
		}
	}
	w.is(before)
}

func TestRunReportsTheUsersWorkInAFileThatItHadChanged(t *testing.T) {
	for _, edit := range []string{"echo mine >> sheet", "sleep 0.3; echo mine >> /dev/fd/3"} { // above and beneath the mount
		w := newWorld(t)
		w.write("sheet", "old\n")
		w.sh(`mkfifo ../edited ../saved; exec 3>> sheet
			(read < ../edited; cd .; ` + edit + `; cd /; echo > ~/saved) &
			keepfs run -- bash -c 'set -m; (echo draft > sheet); echo > ../edited; read < ../saved; cp /dev/null sheet' 2> ../report`)
		w.says(w.read("../report"), "cp /dev/null sheet")
	}
}

func TestRunReportsAFileMovedOverItsDraft(t *testing.T) {
	w := newWorld(t).furnish()
	w.says(w.report("touch draft", "mv notes.txt draft", "cp /dev/null draft"), "cp /dev/null draft")
}

func TestRunReportsNoLossForSwitchingBranches(t *testing.T) {
	w := newWorld(t).furnish()
	w.says(w.report("git checkout -qb other", "git commit -q --allow-empty -m new", "git checkout -q -"), "nothing was lost")
}

func TestRunCountsEditsAndCommits(t *testing.T) {
	w := newWorld(t).furnish()
	w.says(w.report("(echo 1 > new)", "git add new", "git commit -qm new", "git revert --no-edit HEAD > /dev/null",
		"mkdir target", "touch target/{CACHEDIR.TAG,out} kept .kept.swp", "rm .kept.swp notes.txt"), "1 edit and 2 commits")
}

func TestRunPassesOverPlaceholders(t *testing.T) {
	w := newWorld(t).furnish()
	w.says(w.report("touch .mcp.json", "rm notes.txt", "(exec -a claude unlink .mcp.json)"), "the whole run: keepfs")
	w.says(w.keepfs("undelete").stdout, "rm notes.txt")
}

func TestRunSaysWhatWasNotKept(t *testing.T) {
	w := newWorld(t).furnish()
	w.write("../.config/keepfs/config.toml", "exclude = ['notes.txt']\n")
	report := w.report("rm notes.txt")
	w.says(report, "NOT all")
	w.omits(report, "to get back")
}

func TestRunReportsFirstTheFolderThatGitCannotHelp(t *testing.T) {
	w := newWorld(t).furnish()
	w.sh("git worktree add -q ../tray && echo dice > ../tray/save")
	report := w.report("rm .gitignore", "rm ../tray/save")
	if !strings.HasPrefix(report, "keepfs: in "+w.path("../tray")) {
		t.Error(report)
	}
}

func TestRunOffersNoUndoOfAnotherRun(t *testing.T) {
	w := newWorld(t).furnish()
	first := w.startRun("auto", "read; rm notes.txt")
	w.report("touch second")
	report := first.finish(0)
	w.says(report, "not this")
	w.omits(report, " undo --run")
}

func TestRunFollowsAMovedFolder(t *testing.T) {
	w := newWorld(t)
	w.write("../old/lib/file", "text")
	report := w.expect(0, confined("off", "mv ~/old ~/new; rm ~/new/lib/file", "--also", "../old/lib")...).stderr
	w.paste(report)
	w.says(w.read("../new/lib/file"), "text")
}

func TestUndoRunNamesARunThatChangedOnlyAnotherFolder(t *testing.T) {
	w := newWorld(t)
	w.write("../lib/file", "text")
	w.keepfs("run", "--also", "../lib", "rm", "../lib/file")
	w.says(w.keepfs("undo", "--run").stdout, "rm ../lib/file")
}

func TestRunInsideAnotherLeavesTheReportToIt(t *testing.T) {
	inEachSandbox(t, func(w *world, kind string) {
		report := w.expect(0, confined(kind, "keepfs run rm notes.txt")...).stderr
		w.says(report, "inside another", "notes.txt")
		w.omits(report, "nothing was lost")
	})
}

func TestRunVouchesOnlyForThePastOfBackgroundProcesses(t *testing.T) {
	w := newWorld(t)
	w.says(w.report("until test -e ~/reported; do sleep 0.05; done &> /dev/null &"), "so far")
	w.write("../reported", "")
	w.await("the unmount", func() bool { return !w.mounted() })
}

func TestAFileThatGitPutBackIsNoLoss(t *testing.T) {
	w := newWorld(t).furnish()
	w.says(w.report("(git stash -q; git stash pop -q)"), "nothing was lost")
}
