//go:build linux

package main

import (
	"os"
	"testing"
)

func TestAnotherSessionSplitsNoCommand(t *testing.T) {
	for command, recoveries := range map[string][]string{
		"rm -rf data": {"undelete data", "undelete", "keepfs undo", "keepfs undo --prompt 1"},
		"./clean":     {"undelete data"}, // a part of it is taken for the other session's
	} {
		for _, recovery := range recoveries {
			t.Run(command+", "+recovery, func(t *testing.T) {
				t.Parallel()
				w := newWorld(t)
				w.sh("git init -q; mkdir data; for i in 1 2 3 4; do echo $i > data/$i; done")
				one, two := w.puppet("one"), w.puppet("two")
				one.prompt("Clean up")
				end := one.announce(command)
				w.sh("rm data/1; keepfs log; rm data/2")
				endOther := two.announce("make")
				w.sh("rm data/3")
				endOther()
				w.sh("rm -r data")
				end()
				w.sh(recovery)
				if back, _ := os.ReadDir(w.path("data")); len(back) != 4 {
					t.Errorf("%d of 4 files are back:\n%s", len(back), w.keepfs("log", "--all").stdout)
				}
			})
		}
	}
}

func TestHooksSplitNoRemovalOfTheUsers(t *testing.T) {
	w := newWorld(t)
	w.sh("git init -q; mkdir data; echo 1 > a; for i in $(seq 60); do echo $i > data/$i; done")
	agent := w.puppet("one")
	agent.prompt("Go on")
	w.sh("rm data/[1-4]?; touch -d '1 minute' data") // to a checkpoint, the folder is still changing
	end := agent.announce("rm a; make")
	w.sh("rm a data/5?; touch -d '1 minute' data")
	end()
	w.sh("rm -r data; undelete data")
	if back, _ := os.ReadDir(w.path("data")); len(back) != 60 {
		t.Errorf("%d of 60 files are back:\n%s", len(back), w.keepfs("log", "--all").stdout)
	}
	w.did("1", "rm a; make: a")
}

func TestACallThatEndsOwnsWhatWasPerhapsItsOwn(t *testing.T) {
	w := newWorld(t)
	w.sh("git init -q; seq 9 | tee a b")
	agent := w.puppet("one")
	agent.prompt("Clean up")
	end := agent.announce("./clean")
	w.says(w.sh("rm a; keepfs log").stdout, "(perhaps by: ./clean)")
	w.sh("rm b")
	end()
	w.did("1", "./clean: a b")
}

func TestUndoTakesAPromptBackInEveryRepository(t *testing.T) {
	eachWay(t, func(w *world, _ bool) {
		w.sh("git init -q ../lib; seq 3 > ../lib/api")
		agent, lib := w.puppet("one"), w.in("../lib")
		agent.prompt("Both")
		agent.bash("rm a")
		agent.bash("cd ../lib && sed -i 1d api")
		agent.prompt("Only there")
		agent.bash("cd ../lib && echo new > made")
		agent.tell("Stop", nil)
		w.says(w.keepfs("undo", "--prompt", "last").stdout, "Only there", "In "+lib.project)
		if lib.exists("made") || w.exists("a") {
			w.Error("not just the last prompt was taken back")
		}
		lib.write("api", "later work\n")
		w.says(w.expect(3, "keepfs", "undo", "--prompt", "1").stderr, "keepfs -C "+lib.project+" undo --prompt 1 --force")
		if w.exists("a") {
			w.Error("a part was taken back, though later work was in the way of another")
		}
		w.sh("rm -r ~/.local/state/keepfs/guard; keepfs undo --prompt 1 --force")
		if !w.exists("a") || lib.read("api") != "1\n2\n3\n" {
			w.Error("without the session's notes, only a part was taken back")
		}
		agent.prompt("Before a move")
		agent.bash("cd ../lib && rm api")
		w.sh("mv ../lib ../moved; keepfs -C ../moved log; keepfs undo --prompt last")
		if !w.exists("../moved/api") || lib.exists(".") {
			w.Error("the prompt was not taken back where the repository is now")
		}
	})
}

func TestANoticesCommandWorksInAnotherWorktree(t *testing.T) {
	w := newWorld(t).furnish()
	w.sh("git worktree add -q ../other; seq 30 > ../other/plan.md; keepfs checkpoint; rm notes.txt; keepfs checkpoint")
	s := w.in("../other").enabled()
	answers := s.bash("rm plan.md")
	s.world = w
	s.followNotice(answers, "plan.md")
	if !w.exists("../other/plan.md") || w.exists("notes.txt") {
		t.Error("it took another archive's event")
	}
}
