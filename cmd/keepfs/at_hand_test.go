//go:build linux

package main

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
)

// eitherWay runs a test on a furnished project with a mount, and on one with checkpoints. did runs a command as one event.
func eitherWay(t *testing.T, test func(w *world, did func(script string))) {
	for _, way := range []string{"mount", "checkpoints"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t).furnish()
			if way == "mount" {
				w.mount()
			} else {
				w.keepfs("checkpoint")
			}
			test(w, func(script string) {
				w.sh(script)
				w.keepfs("checkpoint")
			})
		})
	}
}

func TestEveryCommandInTheSkillWorks(t *testing.T) {
	t.Parallel()
	w := newWorld(t).furnish()
	s := w.enabled()
	s.prompt("Tidy up")
	then := instant()
	s.bash("rm notes.txt")
	fill := strings.NewReplacer("PATH", "notes.txt", "TEXT", "idea", "EVENT", "1", "ID", "1", "TIME", then, "DIR", w.home+"/look")
	commands := regexp.MustCompile("`(keepfs [^`]+)`").FindAllStringSubmatch(w.read("../.claude/skills/keepfs/SKILL.md"), -1)
	for _, command := range commands {
		line := fill.Replace(command[1])
		if blocked(s.send(s.toolCall("Bash", line))) || !regexp.MustCompile("notes.txt|idea|look").MatchString(w.sh(line).stdout) {
			t.Errorf("%s was blocked, or did not find the file", line)
		}
	}
	if len(commands) < 10 || w.exists("notes.txt") || w.read("../look/notes.txt") != "idea\n" {
		t.Errorf("%d commands did not only look", len(commands))
	}
}

func TestASharedSkillStaysForTheLastAgent(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("../.claude/skills/keepfs/SKILL.md", "mine")
	w.says(w.keepfs("enable", "--agent", "claude,codex,gemini").stdout, "did NOT write", ".agents/skills/keepfs/SKILL.md")
	w.keepfs("disable", "--agent", "codex")
	w.says(w.read("../.agents/skills/keepfs/SKILL.md"), "keepfs lost")
	w.keepfs("disable")
	if w.exists("../.agents") || w.read("../.claude/skills/keepfs/SKILL.md") != "mine" {
		t.Error("disable did not remove just what enable made")
	}
}

func TestAnAgentsSandboxCanLookAndIsToldWhatToRunOutside(t *testing.T) {
	eitherWay(t, func(w *world, did func(string)) {
		before := w.snapshot()
		did("rm -r data")
		w.sh("mkdir ~/look")
		inside := func(status int, args string) result {
			return w.in("src").expect(status, "bash", "-c", "bwrap --unshare-pid --ro-bind / / --dev /dev --proc /proc --bind ~/look ~/look keepfs "+args)
		}
		w.says(inside(0, "lost").stdout, "data/map.bin")
		inside(0, "restore --lost --to ~/look")
		w.says(w.read("../look/data/character.json"), "hero")
		status := map[bool]int{true: 3, false: 1}[w.mounted()]
		_, outside, _ := strings.Cut(inside(status, "-C .. undelete data").stderr, "run this outside it: ")
		w.in("/").sh(outside)
		w.is(before)
	})
}

func TestRootAnArchiveThatRefusesWithEPERMIsReadOnly(t *testing.T) {
	needRoot(t)
	w := otherDisk(t, "xfs").furnish()
	w.sh("keepfs checkpoint && rm notes.txt && keepfs checkpoint")
	for _, part := range []string{"", "/log"} {
		w.sh("chattr +i " + restingArchive + part)
		lost, export, recovery := w.run("keepfs", "lost"), w.run("keepfs", "restore", "notes.txt", "--to", w.home+"/look"+part), w.run("keepfs", "undelete")
		w.sh("chattr -i " + restingArchive + part)
		w.says(lost.stdout+export.stdout+recovery.stderr, "notes.txt: deleted", "Restored 1 file", "run this outside it")
	}
}

func TestADismissedLossStaysClosedAndKept(t *testing.T) {
	eitherWay(t, func(w *world, did func(string)) {
		did("rm notes.txt .env")
		did("rm -r data")
		did("git checkout -q src")
		w.says(w.keepfs("lost", "--dismiss", "notes.txt").stdout, "1 file", "notes.txt")
		w.expect(1, "keepfs", "lost", "--dismiss", "notes.txt")
		w.keepfs("lost", "--dismiss", "--event", fmt.Sprint(w.rows("lost", "src")[0].Event))
		w.keepfs("prune", "--path", "data") // which rewrites the log
		w.keepfs("verify", "--repair")      // which rebuilds the index
		if rows := w.rows("lost"); len(rows) == 0 || rows[0].Path != ".env" || strings.Contains(fmt.Sprint(rows), " src/main.js ") {
			w.Errorf("lost lists %v", rows)
		}
		w.says(w.keepfs("lost", "--all").stdout, "notes.txt: dismissed (deleted)", " .env\n")
		w.keepfs("restore", "--lost", ".env")
		w.keepfs("lost", "--dismiss")
		w.says(w.keepfs("status", "--json").stdout, `"lost":0`)
		w.expect(1, "keepfs", "undelete")
		w.keepfs("undelete", "notes.txt")
		w.says(w.read("notes.txt"), "idea")
	})
}

func TestBrowseDismissesWhatIsChosen(t *testing.T) {
	w := newWorld(t).furnish()
	w.mount()
	w.sh("rm .env")
	w.sh("rm -r data")
	b := w.browse(browseProject).await("rm -r data", "3 files lost")
	b.press("C-x").await("again to dismiss").press("C-x").await("Dismissed the loss of 3 files", "!3 files lost")
	if rows := w.rows("lost"); len(rows) != 1 {
		t.Errorf("lost lists %v", rows)
	}
}

func TestOutsideAProjectLostListsEveryProjects(t *testing.T) {
	t.Parallel()
	w := newWorld(t).furnish()
	w.sh("mkdir ~/other ~/nowhere; keepfs checkpoint; rm notes.txt; cd ~/other; echo plan > plan.md; keepfs checkpoint; rm plan.md")
	for _, dir := range []string{"..", "../nowhere"} {
		w.says(w.in(dir).keepfs("lost").stdout, "notes.txt", "plan.md", "other undelete --event 1", "browse")
	}
	w.says(w.in("/").keepfs("lost", "--json").stdout, `"project":"`+w.project+`"`)
	w.in("..").expect(1, "keepfs", "lost", "--dismiss")
}

func TestMissingFilesAreAlwaysAdvisedUndelete(t *testing.T) {
	eitherWay(t, func(w *world, did func(string)) {
		did("rm -r data build.sh; echo new > made")
		advice := regexp.MustCompile(`keepfs \S+ \S+ undelete --event \d+ data\n`).FindString(w.keepfs("lost").stdout)
		w.in("/").sh(advice)
		if !w.exists("data/map.bin") || w.exists("build.sh") {
			w.Errorf("%q did not bring back just the loss", advice)
		}
	})
}

func TestLogFollowsRenames(t *testing.T) {
	eitherWay(t, func(w *world, did func(string)) {
		did("echo oops > src/dice/roll.js")
		did("mv src/dice/roll.js src/dice/throw.js")
		did("mv src lib")
		did("echo other > lib/main.js")
		if rows := w.rows("log", "lib/dice/throw.js"); len(rows) != 3 {
			w.Errorf("got %v", rows)
		}
		w.says(w.keepfs("log", "--patch", "lib/dice").stdout, "+oops")
	})
}

func TestNoTalkOfMountsAfterEnable(t *testing.T) {
	t.Parallel()
	w := newWorld(t).furnish()
	said := w.keepfs("enable", "--agent", "claude").stdout + w.keepfs("status").stdout + w.run("keepfs", "lost").output()
	s := w.enabled()
	s.start()
	said += w.keepfs("lost").output()
	s.bash("rm notes.txt")
	said += w.keepfs("lost").output() + w.keepfs("status").output() + w.run("keepfs", "restore", "--at", "1h", "--dry-run", "notes.txt").output()
	if word := regexp.MustCompile(`(?i:\bmount)|NO\b`).FindString(strings.ReplaceAll(said, w.home, "")); word != "" {
		t.Errorf("%q is in:\n%s", word, said)
	}
}
