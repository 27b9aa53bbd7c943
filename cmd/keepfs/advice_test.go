//go:build linux

package main

import (
	"fmt"
	"strings"
	"testing"
)

// follow runs the command that comes after words in output, and returns what that prints.
func (w *world) follow(output, words string) string {
	w.Helper()
	_, rest, found := strings.Cut(output, words)
	if !found {
		w.Fatalf("%q is not in:\n%s", words, output)
	}
	command, _, _ := strings.Cut(rest, "\n")
	return w.sh(command).stdout
}

// Each case does some commands, asks keepfs, and follows the advice after the given words.
func TestAdviceDoesWhatItSays(t *testing.T) {
	t.Parallel()
	const side = "git stash -q; git checkout -qb side; echo s > s; git add s; git commit -qm s; git checkout -q main; git gc -q"
	const dataIsBack = "test $(cat data/character.json) = hero && test -d data/saves"
	for _, test := range []struct{ setup, commands, ask, words, holds string }{
		{"", "rm -r data", "lost", "to get back: ", dataIsBack},
		{"", "rm -r data; echo file > data", "lost", "to get back: ", dataIsBack},
		{"", "rm notes.txt | echo later > notes.txt", "restore --lost", "to replace it: ", "grep -q idea notes.txt"},
		{"", "rm -r data | echo file > data", "restore --lost", "to replace it: ", "test -d data"},
		{"", "rm -r data | echo x > .env", "lost", "To get back all that was kept: ", dataIsBack + " && grep -q TOKEN .env"},
		{"", "git reset -q --hard | git commit -q --allow-empty -m later", "lost", "to get back: ", "grep -q evening src/main.js && git log | grep -q later"},
		{side, "git branch -qD side | git branch other | git pack-refs --all", "lost", "to get back: ", "git show side:s && git rev-parse other"},
		{"git stash -q", "git stash drop -q | echo x >> build.sh | git stash -q", "lost", "to get back: ", "test $(git stash list | wc -l) = 2"},
		{"", "rm -r data | rm notes.txt", "undelete", "to get back: ", dataIsBack},
		{"", "rm -r data; echo x > .env", "undelete", "to get back: ", "grep -q TOKEN .env"},
		{"", "rm -r data; echo x > .env", "undelete", "To reverse all that it did: ", "grep -q TOKEN .env"},
		{"", "rm -r data | ln -s /nowhere data", "undelete", "To put the kept version there: ", dataIsBack},
		{"", "rm notes.txt | echo new > notes.txt", "undelete", "To put the kept version there: ", "grep -q idea notes.txt"},
		{"", "echo x > .env", "undelete", "in .env\n", "grep -q TOKEN .env"},
		{"", "rm -r data", "undelete", "To take this back: ", "test ! -e data"},
		{"", "rm -r data; echo x > notes.txt | echo y > notes.txt; rm .env", "undo 1", "only what is missing: ", dataIsBack + " && test ! -e .env"},
		{"", "echo x > notes.txt | echo y > notes.txt", "undo 1", "keeping that work in the archive: ", "grep -q idea notes.txt"},
		{"seq 9 > n", "sed -i 1d n | sed -i s/9/x/ n", "undo 1", "keep those later edits in the files: ", "grep -q 1 n && grep -q x n"},
	} {
		t.Run(fmt.Sprint(test.commands, ", ", test.ask), func(t *testing.T) {
			w := parallelWorld(t).furnish()
			w.sh(test.setup)
			w.mount()
			for command := range strings.SplitSeq(test.commands, " | ") {
				w.sh(command)
			}
			w.follow(w.run(append([]string{"keepfs"}, strings.Fields(test.ask)...)...).output(), test.words)
			w.sh(test.holds + " && git fsck")
		})
	}
}

func TestAdviceForRoutineWorkBringsThatBack(t *testing.T) {
	w := mountedWith(t, "mkdir node_modules; echo patch > node_modules/mine")
	w.sh("rm -r node_modules")
	_, listed, _ := strings.Cut(w.expect(1, "undelete").stdout, "rm -r node_modules")
	w.follow(listed, "\n")
	w.holds("node_modules/mine", "patch\n")
}

func TestAdviceToTakeBackARunSparesLaterWork(t *testing.T) {
	w := newWorld(t).furnish()
	run := w.startRun("auto", "echo oops > notes.txt; echo done; read")
	run.expectLine("done")
	w.sh("echo mine > notes.txt")
	w.says(run.finish(0), " undo --run\n")
	refusal := w.expect(3, "keepfs", "undo", "--run").stderr
	w.holds("notes.txt", "mine\n")
	w.follow(refusal, "keeping that work in the archive: ")
	w.holds("notes.txt", "idea\n")
}
