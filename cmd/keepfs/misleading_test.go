//go:build linux

package main

import (
	"strings"
	"testing"
)

func TestAnAppendDoesNotHideAReset(t *testing.T) {
	t.Parallel()
	for name, recorder := range recorders {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t).furnish()
			w.sh("seq 99 >> build.sh; git commit -qam long; echo fix >> build.sh")
			w.sh(recorder.begin)
			for _, command := range []string{"git reset -q --hard", "echo later >> build.sh", "echo last >> build.sh"} {
				w.sh(command)
				w.sh(recorder.after)
			}
			w.says(w.keepfs("lost").stdout, "build.sh: thrown back")
			w.sh(w.advice(w.expect(3, "keepfs", "restore", "--lost").stderr, "to replace it: "))
			w.sh("tail -n 1 build.sh | grep -x fix")
		})
	}
}

func TestAPrunedSpareVersionIsNoLoss(t *testing.T) {
	w := parallelWorld(t).furnish()
	w.sh("keepfs checkpoint; rm build.sh; keepfs prune --path build.sh")
	w.says(w.keepfs("lost").stdout, "No open losses", "pruned since")
	w.keepfs("restore", "--lost")
}

func TestAWorktreeThatIsBackSaysHowToMendGit(t *testing.T) {
	t.Parallel()
	for _, pack := range []string{"true", "git pack-refs --all"} {
		t.Run(pack, func(t *testing.T) {
			w := parallelWorld(t).furnish()
			w.sh(`set -e; git worktree add -q ../tray; echo work > ../tray/new; ` + pack + `
				keepfs checkpoint; keepfs -C ../tray checkpoint
				git worktree remove --force ../tray; git branch -qD tray; git commit -qam same; echo 1 >> notes.txt; keepfs checkpoint
				echo 2 >> notes.txt; git commit -q --allow-empty -m later; keepfs checkpoint`)
			_, commands, _ := strings.Cut(w.keepfs("-C", "../tray", "undelete").stderr, "To mend that:")
			w.sh("set -e" + commands)
			if got := w.sh("git -C ../tray status -sb; git log -2 --format=%s").stdout; got != "## tray\n?? new\nlater\nsame\n" {
				t.Errorf("git says %q", got)
			}
		})
	}
}

func TestASquashIsNoLossOnceGitHasCollected(t *testing.T) {
	w := parallelWorld(t).furnish()
	w.sh("git commit -qam edit; git checkout -qb side; for n in 1 2; do seq $n > s; git add s; git commit -qm $n; done")
	w.mount()
	for _, command := range []string{"reset --soft HEAD~2", "commit -m both", "checkout main", "merge side", "branch -d side", "gc"} {
		w.sh("git " + command + " -q")
	}
	w.says(w.keepfs("lost").stdout, "No open losses")
}

func TestManyTagsThatAreBackShareALine(t *testing.T) {
	w := parallelWorld(t).furnish()
	w.sh("for n in $(seq 30); do git tag v$n; done; keepfs checkpoint; rm -rf .git")
	w.says(w.keepfs("undelete").stdout, "Branch main is back", "23 more branches, tags or stashes")
}

func TestAToolsFolderThatIsThereAgainIsCalledEarlier(t *testing.T) {
	w := parallelWorld(t).furnish()
	w.sh("keepfs checkpoint; rm -r node_modules; keepfs checkpoint; mkdir -p node_modules/pad")
	w.says(w.keepfs("lost").stdout, "an earlier node_modules/: generated, deleted and not kept")
}

func TestARefusedRunClaimsNoProtection(t *testing.T) {
	home := parallelWorld(t).in("..")
	if said := home.run("keepfs", "run", "--", "true").stderr; !strings.Contains(said, "cannot protect") || strings.Contains(said, "is protected") {
		t.Errorf("it says:\n%s", said)
	}
}

func TestUndeletePassesOverPackedRefs(t *testing.T) {
	t.Parallel()
	for name, recorder := range recorders {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t).furnish()
			w.sh("git branch side; git stash -q")
			w.sh(recorder.begin)
			for _, command := range []string{"rm notes.txt", "git gc -q"} {
				w.sh(command)
				w.sh(recorder.after)
			}
			w.says(w.keepfs("undelete").stdout, "notes.txt")
		})
	}
}

func TestUndeleteFromAbovePassesOverACleanWorktree(t *testing.T) {
	w := parallelWorld(t)
	w.sh(`set -e; git init -q; echo idea > notes.txt; git add .; git commit -qm first
		git worktree add -q ../tray; keepfs -C ../tray checkpoint; keepfs checkpoint
		git worktree remove ../tray; keepfs prune --all-projects; rm -rf "$PWD"`)
	w.in("..").keepfs("undelete")
	w.sh("test -f notes.txt")
}

func TestAllListsAnOverwrittenVersionThatWasPruned(t *testing.T) {
	w := parallelWorld(t).furnish()
	w.sh("keepfs checkpoint; : > notes.txt; keepfs prune --path notes.txt")
	w.says(w.keepfs("lost", "--all").stdout, "notes.txt: pruned since")
}

func TestUndeletePrefersFilesToAnEmptyFolder(t *testing.T) {
	w := parallelWorld(t).furnish()
	w.sh("mkdir empty; keepfs checkpoint; rm notes.txt; keepfs checkpoint; rmdir empty; keepfs checkpoint")
	w.sh("set -e; keepfs undelete; test -f notes.txt; test ! -e empty; keepfs undelete; test -d empty")
}

func TestASaveJustAfterACallsCheckpointIsKept(t *testing.T) {
	s := parallelWorld(t).furnish().enabled()
	call := s.toolCall("Bash", "rm notes.txt")
	s.send(call)
	s.write("notes.txt", "just saved\n")
	if blocked(s.send(call)) { // a second arrival shares the checkpoint of the first
		t.Fatal("the call is blocked")
	}
	s.sh("rm notes.txt")
	call.Event = "PostToolUse"
	s.send(call)
	s.keepfs("undelete")
	s.holds("notes.txt", "just saved\n")
}

func TestUndeleteNamesWhoStillWritesTheDeletedFile(t *testing.T) {
	t.Parallel()
	for name, recorder := range recorders {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t).furnish()
			w.sh("mkdir db; echo rows > db/app.db")
			w.sh(recorder.begin)
			w.says(w.sh("exec 3>> db/app.db; rm -r db 3>&-; keepfs undelete 3>&-; true").stdout, "Restart ", "from now on is lost")
		})
	}
}
