//go:build linux

package main

import (
	"fmt"
	"os"
	"regexp"
	"testing"
)

// inSession starts a session in a furnished project, after the user has run setUp in the home folder.
func inSession(t *testing.T, setUp string) *claudeSession {
	w := newWorld(t).furnish()
	w.in(w.home).sh(setUp)
	s := w.enabled()
	s.silent(s.start())
	s.prompt("Go ahead")
	return s
}

// writeTool replaces a file unless a hook blocks that, and returns what the hooks said.
func (s *claudeSession) writeTool(file, content string) []hookOutput {
	s.Helper()
	call := s.toolCall("Write", "")
	call.Input.File = s.path(file)
	answers := s.send(call)
	if blocked(answers) {
		return answers
	}
	s.write(file, content)
	call.Event = "PostToolUse"
	return append(answers, s.send(call)...)
}

func (s *claudeSession) stop() { s.send(hookInput{Event: "Stop"}) }

func (s *claudeSession) passes(command string) {
	s.Helper()
	if answers := s.bash(command); blocked(answers) {
		s.Errorf("%s is blocked", command)
	}
}

func (s *claudeSession) refuses(command string) {
	s.Helper()
	if !blocked(s.bash(command)) {
		s.Errorf("%s passes", command)
	}
}

// copied checks whether keepfs's folders hold each of words.
func (w *world) copied(want bool, words ...string) {
	w.Helper()
	for _, word := range words {
		if found := w.run("grep", "-rqs", word, w.home+"/.local"); (found.status == 0) != want {
			w.Errorf("a copy of %s should exist: %v", word, want)
		}
	}
}

func TestEveryCommandFindsAFileOutsideTheProject(t *testing.T) {
	s := inSession(t, "mkdir dotfiles; seq 200 > dotfiles/rc; ln -s dotfiles/rc .bashrc")
	want := s.read("../.bashrc")
	s.followNotice(s.writeTool("../.bashrc", "alias\n"), s.home+"/dotfiles/rc")
	s.holds("../.bashrc", want)
	for i, recovery := range []string{"undo --prompt last", "undo", "restore --lost", "restore ~/.bashrc", "restore ../dotfiles/rc"} {
		s.prompt(fmt.Sprint("Again ", i))
		s.writeTool("../.bashrc", "alias\n")
		if i%2 == 0 {
			s.stop()
		}
		s.says(s.keepfs("lost").stdout, "Lost outside any project", "dotfiles/rc")
		s.says(s.keepfs("log").stdout+s.keepfs("log", "--prompt", "last").stdout, "Write "+s.home[:8])
		s.sh("keepfs " + recovery + "; test -L ~/.bashrc")
		s.holds("../.bashrc", want)
		s.omits(s.keepfs("lost").stdout, "dotfiles")
	}
	s.says(s.sh("timeout 20 keepfs -C / restore --at 1h --dry-run; timeout 20 keepfs -C / grep 199; keepfs -C / verify; keepfs status --all").stdout, "dotfiles/rc")
}

func TestAnUndoSparesLaterEditsOutsideTheProject(t *testing.T) {
	s := inSession(t, "seq 200 > .bashrc")
	s.writeTool("../.bashrc", "alias\n")
	s.stop()
	s.sh("sleep 0.05; echo mine >> ~/.bashrc")
	s.says(s.expect(3, "keepfs", "undo", "--prompt", "last").stderr, "later work")
	s.holds("../.bashrc", "alias\nmine\n")
}

func TestWhatIsMovedAsideComesBackFromAnyDisk(t *testing.T) {
	for name, parent := range map[string]string{"the same": "/tmp", "another": "/dev/shm"} {
		t.Run(name, func(t *testing.T) {
			s := inSession(t, "mkdir -p Documents/old; echo years > Documents/old/thesis.tex; touch -d yesterday Documents/old/thesis.tex")
			aside := s.sh("printf %s $(mktemp -dp " + parent + ")").stdout
			t.Cleanup(func() { s.sh("rm -r " + aside) })
			s.passes("mv ~/Documents " + aside)
			s.stop()
			s.prompt("Tidy up")
			s.passes("rm -r " + aside + "/Documents")
			s.stop()
			s.keepfs("undelete")
			s.holds(aside+"/Documents/old/thesis.tex", "years\n")
			s.sh("test $(ls -A " + aside + ") = Documents")
		})
	}
}

func TestOnlyTheSessionsOwnFilesMayGoOutsideTheProject(t *testing.T) {
	s := inSession(t, "mkdir -p Desktop/taxes Work/taxes; echo new > Desktop/taxes/return; echo old > Work/taxes/letter")
	s.refuses("mv ~/Desktop/taxes ~/Work/ || rm -rf ~/Desktop/taxes")
	s.passes("tar -czf ~/mine.tgz .")
	s.silent(s.bash("rm ~/mine.tgz"))
	s.passes("mkdir ~/exports")
	s.passes("cd ~/exports && seq 9 | split -l3")
	s.sh("sleep 0.05; echo users > ~/exports/note")
	s.refuses("rm -r ~/exports")
	s.passes("rm ~/exports/x*")
	s.keepfs("undelete", "../exports")
	s.holds("../exports/xaa", "1\n2\n3\n")
}

func TestWhatCannotBeKeptOutsideIsBlocked(t *testing.T) {
	s := inSession(t, "mkdir locked; echo a > locked/a; chmod 0 locked/a; head -c 2000000 /dev/urandom > large")
	s.configure("max_copy_size = \"1MiB\"")
	if os.Geteuid() != 0 { // root can read it
		s.refuses("mv ~/locked ~/elsewhere")
	}
	s.refuses("echo > ~/large")
	if !blocked(s.writeTool("../large", "")) {
		t.Error("a file tool may replace what has no copy")
	}
}

func TestNoSecretOutsideIsCopiedNeedlessly(t *testing.T) {
	s := inSession(t, `mkdir -p .ssh .aws .claude/projects/p; echo OLD-KEY > .ssh/id; echo OLD-TOKEN > .aws/credentials; echo EXCLUDED > private.env
		echo LOGIN > .claude/.credentials.json; echo TRANSCRIPT > .claude/projects/p/one.jsonl; git init -q .claude
		git init -q vault; echo VAULT > vault/prod.env`)
	s.configure(`exclude = ["~/private.env"]`)
	s.passes("cd ~/vault && ls")
	s.passes("cp ~/.ssh/id ~/.ssh/id.bak; chmod 600 ~/.ssh/id")
	s.refuses("rm -r ~/.ssh")
	s.writeTool("../.claude/CLAUDE.md", "instructions")
	s.writeTool("../private.env", "other")
	s.writeTool("../.aws/credentials", "NEW-TOKEN")
	s.stop()
	s.copied(false, "OLD-KEY", "EXCLUDED", "LOGIN", "TRANSCRIPT", "VAULT", "NEW-TOKEN")
	s.copied(true, "OLD-TOKEN")
	s.keepfs("prune", "--path", s.home+"/.aws/credentials")
	s.copied(false, "OLD-TOKEN")
	s.says(s.in("../.ssh").expect(1, "keepfs", "checkpoint").stderr, "holds keys")
}

func TestASessionInTheHomeFolderKeepsWhatItNames(t *testing.T) {
	w := newWorld(t).furnish()
	w.write("notes/only", "mine")
	w.write("../book.md", "chapters\n")
	s := w.in(w.home).enabled()
	s.says(fmt.Sprint(s.start()), "NOT protected as a whole")
	s.prompt("Go ahead")
	s.writeTool("book.md", "")
	s.passes("rm -r " + w.path("notes"))
	s.stop()
	s.says(s.keepfs("lost").stdout, "book.md")
	s.keepfs("undo", "--prompt", "last")
	s.holds("book.md", "chapters\n")
	w.holds("notes/only", "mine")
}

func TestWhatPeopleWroteInEachAgentsFolderIsKept(t *testing.T) {
	w := newWorld(t).furnish()
	w.keepfs("checkpoint")
	for agent, file := range map[string]string{
		"claude": ".claude/projects/p/memory/MEMORY.md", "codex": ".codex/AGENTS.md", "gemini": ".gemini/commands/test.toml",
		"cursor": ".cursor/rules/style.mdc", "copilot": ".copilot/agents/reviewer.md", "opencode": ".config/opencode/command/test.md",
	} {
		event := map[string]string{"gemini": "AfterAgent", "cursor": "stop"}[agent]
		if event == "" {
			event = "Stop"
		}
		w.write("../"+file, agent)
		w.sh(fmt.Sprintf(`echo '{"hook_event_name": %q, "session_id": "one"}' | keepfs hook --agent %s`, event, agent))
		w.sh("rm -r $(dirname ~/" + file + ")")
		w.says(w.keepfs("lost").stdout, file)
		w.keepfs("undelete")
		w.holds("../"+file, agent)
	}
}

func TestAnUndoListsWhatNoCallNamed(t *testing.T) {
	s := inSession(t, "true")
	waits := s.toolCall("Bash", "sleep 1")
	builds := s.toolCall("Bash", "make named.txt")
	for file, call := range map[string]hookInput{"during-sleep": waits, "during-make": builds} {
		s.send(call)
		s.write(file, "mine")
		call.Event = "PostToolUse"
		s.send(call)
	}
	s.passes("echo made > named.txt")
	told := s.keepfs("undo", "--prompt", "last").stdout
	s.holds("during-sleep", "mine")
	s.lacks("named.txt", "during-make")
	advice := regexp.MustCompile(`to have it again: (.*)`).FindAllStringSubmatch(told, -1)
	if len(advice) != 1 {
		t.Fatalf("one file should stand apart:\n%s", told)
	}
	s.sh(advice[0][1])
	s.holds("during-make", "mine")
	s.lacks("named.txt")
}

func TestDisableDropsThePrivateCopies(t *testing.T) {
	s := inSession(t, "mkdir .claude; echo INSTRUCTIONS > .claude/CLAUDE.md")
	s.passes("echo STAYS > stays; echo goes > goes")
	s.sh("rm goes")
	s.says(s.keepfs("disable").stdout, "prune --remove-archive")
	s.copied(false, "^STAYS", "INSTRUCTIONS")
	s.omits(s.keepfs("lost").stdout, "settings.json")
	s.keepfs("undelete", "goes")
}

func TestARunKeepsOnlyTheLoginsThatItHarmed(t *testing.T) {
	w := newWorld(t).furnish()
	for file, content := range map[string]string{".gnupg/private-keys-v1.d/a.key": "GPG-KEY", ".codex/auth.json": "CODEX-LOGIN", ".claude.json": "FIRST-LOGIN"} {
		w.write("../"+file, content)
	}
	w.says(w.report("sed s/FIRST/LATER/ ~/.claude.json > renewed; cat renewed > ~/.claude.json; rm renewed; : > ~/.codex/auth.json"), "auth.json")
	w.copied(false, "GPG-KEY", "FIRST-LOGIN")
	w.keepfs("undo", "--run")
	w.holds("../.codex/auth.json", "CODEX-LOGIN")
	w.holds("../.claude.json", "LATER-LOGIN")
	w.says(w.report("mkdir -p ~/.cache/models; rm -r ~/.cache/models"), "Caches and temp folders were not watched")
}

func TestRetentionReachesWhatIsKeptOutside(t *testing.T) {
	s := inSession(t, "(echo FIRST-DRAFT; seq 100000) > table")
	s.passes("sed -i s/FIRST-DRAFT/later/ ~/table")
	s.stop()
	s.copied(true, "^FIRST-DRAFT")
	s.configure("[retention]\nmax_total = \"100KiB\"")
	s.keepfs("prune", "--all-projects")
	s.copied(false, "^FIRST-DRAFT")
}

func TestACallThatOnlyReadsOpensNoArchive(t *testing.T) {
	s := inSession(t, "true")
	s.sh("cd ~/.local/share/keepfs; mv archives away; touch archives")
	s.silent(s.bash("ls -l | head -3; git log --oneline"))
	s.says(fmt.Sprint(s.bash("touch new")), "NOT protected")
}

func TestAnUndoTakesBackWhatProgramsDidToFilesOutside(t *testing.T) {
	s := inSession(t, `seq 3 > .bashrc; seq 4 > table; seq 5 > tool; echo UNTOUCHED > input
		echo PRIVATE > key; chmod 600 key; echo PRIVATE > prod.env; chmod 644 .bashrc table tool input`)
	s.passes("echo alias >> ~/.bashrc; chmod +x ~/tool")
	s.passes("perl -e 'open F, qq(>$ARGV[0])' ~/table; perl -e 1 ~/key ~/prod.env ~/input")
	s.copied(false, "^PRIVATE")
	s.stop()
	s.copied(false, "^UNTOUCHED")
	s.keepfs("undo", "--prompt", "last")
	s.holds("../.bashrc", "1\n2\n3\n")
	s.holds("../table", "1\n2\n3\n4\n")
	s.sh("test ! -x ~/tool")
}

func TestLostGivesNoAllClearBesideALossElsewhere(t *testing.T) {
	s := inSession(t, "seq 200 > .bashrc; git init -q other; echo only > other/draft; echo users > other/own")
	s.writeTool("../.bashrc", "alias\n")
	s.passes("rm ~/other/draft")
	s.stop()
	s.sh("rm ~/other/own")
	told := s.keepfs("lost").stdout
	s.says(told, ".bashrc", "draft")
	s.omits(told, "No open losses")
	s.omits(told, "not protected before")
	s.keepfs("restore", "--lost")
	s.holds("../other/draft", "only\n")
	s.lacks("../other/own")
	s.says(s.keepfs("lost").stdout, "No open losses")
}

func TestAKilledRunLeavesNoCopyOfALogin(t *testing.T) {
	w := newWorld(t).furnish()
	w.holdLock()
	w.write("../.gnupg/private-keys-v1.d/a.key", "GPG-KEY")
	w.write("../.codex/auth.json", "CODEX-LOGIN")
	run := w.startRun("auto", ": > ~/.codex/auth.json; echo emptied; read")
	run.expectLine("emptied")
	w.must(run.Process.Kill())
	_ = run.Wait() // it was killed
	w.keepfs("lost")
	w.copied(false, "GPG-KEY")
	w.keepfs("undo", "--run")
	w.holds("../.codex/auth.json", "CODEX-LOGIN")
}

func TestWhatEarlierRunsLeftOfLoginsExpires(t *testing.T) {
	w := newWorld(t).furnish()
	w.write("../keys/private-keys-v1.d/a.key", "GPG-KEY")
	w.keepfs("-C", "../keys", "checkpoint")
	w.write("../.local/share/keepfs/files/1-auth.json", "OLD-LOGIN")
	w.write("../.local/share/keepfs/files/2-auth.json", "RECENT-LOGIN")
	w.sh("touch -d '31 days ago' ~/.local/share/keepfs/files/1-*; GNUPGHOME=~/keys keepfs prune --all-projects")
	w.copied(false, "GPG-KEY", "OLD-LOGIN")
	w.copied(true, "RECENT-LOGIN")
	w.says(w.enabled().keepfs("disable").stdout, "keepfs/files")
}

func TestAnAgentsFileInAProjectHasOneHistory(t *testing.T) {
	s := inSession(t, "mkdir .claude; seq 100 > kenku/rules.md; ln -s ~/kenku/rules.md .claude/CLAUDE.md")
	want := s.read("rules.md")
	s.passes("echo short > rules.md")
	s.stop()
	s.omits(s.keepfs("lost").stdout, "outside any project")
	s.keepfs("restore", "--lost")
	s.holds("rules.md", want)
}

func TestAFileThatIsMovedIntoTheProjectIsNotLost(t *testing.T) {
	s := inSession(t, "mkdir Downloads; seq 100 > Downloads/one; seq 200 > Downloads/two")
	s.silent(s.bash("mv ~/Downloads/one ."))
	s.silent(s.bash("mv ../Downloads/two src/renamed"))
	s.says(s.keepfs("lost").stdout, "No open losses")
	s.keepfs("undo", "--prompt", "last")
	s.sh("test -s ~/Downloads/one -a -s ~/Downloads/two -a ! -e one")
}
