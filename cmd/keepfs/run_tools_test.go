//go:build linux

package main

import (
	"fmt"
	"net"
	"os"
	"strings"
	"testing"
)

func TestRunSeesAndSignalsOtherProcesses(t *testing.T) {
	inEachSandbox(t, func(w *world, kind string) {
		server := w.in("/").command("sleep", "300")
		w.must(server.Start())
		w.expect(0, confined(kind, fmt.Sprintf(`set -e
			grep -q sleep /proc/%[1]d/cmdline; kill %[1]d
			grep -q bash /proc/$$/comm; ! kill -0 -1 && ! kill -0 $PPID`, server.Process.Pid))...)
		if server.Wait() == nil {
			w.Error("the server was not stopped")
		}
	})
}

func TestRunSparesKeysAndKeepsLogins(t *testing.T) {
	inEachSandbox(t, func(w *world, kind string) {
		files := []string{".ssh/id_ed25519", ".ssh/config", ".config/gh/hosts.yml", ".docker/config.json", ".gnupg/pubring.kbx"}
		for _, file := range files {
			w.write("../"+file, "# mine\n")
		}
		w.expect(0, confined(kind, `echo robot >> ~/.ssh/known_hosts && mkdir ~/.docker/buildx`)...)
		w.run(confined(kind, "rm -rf ~")...)
		w.says(w.read("../.ssh/id_ed25519"), "mine")
		w.says(w.read("../.ssh/known_hosts"), "robot")
		w.keepfs("undo", "--run")
		for _, file := range files {
			w.says(w.read("../"+file), "mine")
		}
	})
}

func TestUndoingARunBringsBackMemoryButRewindsNoTranscript(t *testing.T) {
	inEachSandbox(t, func(w *world, kind string) {
		w.write("../.claude/projects/p/memory/MEMORY.md", "lessons")
		w.write("../.claude/projects/p/one.jsonl", "first\n")
		w.write("../.claude/shell-snapshots/old.sh", "scratch")
		report := w.expect(0, confined(kind, `cd ~/.claude; echo second >> projects/p/one.jsonl; rm -r projects/p/memory shell-snapshots`)...).stderr
		if !strings.Contains(report, "MEMORY.md") || strings.Contains(report, "old.sh") {
			w.Errorf("the report is:\n%s", report)
		}
		w.keepfs("undo", "--run")
		w.says(w.read("../.claude/projects/p/memory/MEMORY.md")+w.read("../.claude/projects/p/one.jsonl"), "lessons", "second")
	})
}

func TestUndoingARunMendsOverwrittenStateButKeepsARenewedLogin(t *testing.T) {
	w := newWorld(t).furnish()
	files := []string{"memory/MEMORY.md", "one.jsonl", "settings.json"}
	for _, file := range files {
		w.write("../.claude/"+file, "the lessons of a year\n")
	}
	w.write("../.claude/.credentials.json", "an old token")
	report := w.report("cd ~/.claude", "echo something else altogether > memory/MEMORY.md", "echo {} > settings.json",
		"rm one.jsonl; echo what was said after that > one.jsonl", "echo a new token > .credentials.json")
	w.says(report, files...)
	w.keepfs("undo", "--run")
	for _, file := range files {
		w.says(w.read("../.claude/"+file), "lessons")
	}
	w.says(w.read("../.claude/.credentials.json"), "new")
}

func TestUndoingARunBringsAToolsDatabaseBackWithItsJournal(t *testing.T) {
	w := newWorld(t).furnish()
	w.write("../.codex/state.sqlite", strings.Repeat("old rows", 512)) // a page
	w.write("../.codex/state.sqlite-wal", "new rows")
	w.report("rm ~/.codex/*")
	w.keepfs("undo", "--run")
	w.says(w.read("../.codex/state.sqlite-wal"), "new rows")
}

func TestRunKeepsLoginsThatAreSingleFiles(t *testing.T) {
	inEachSandbox(t, func(w *world, kind string) {
		files := []string{".claude.json", ".ssh/known_hosts", ".cache/huggingface/token"}
		for _, file := range files {
			w.write("../"+file, "what is mine\n")
		}
		w.says(w.expect(0, confined(kind, "echo more >> ~/.claude.json")...).stderr, "nothing was lost")
		w.copied(false, "what is mine")
		report := w.expect(0, confined(kind, "echo {} > ~/.claude.json; : > ~/.ssh/known_hosts; rm -r ~/.cache/huggingface")...).stderr
		w.omits(report, "nothing was lost")
		w.sh(`test -z "$(find ~/.local/share/keepfs/archives -maxdepth 1 -perm /077)"`)
		w.paste(report)
		for _, file := range files {
			w.says(w.read("../"+file), "mine")
		}
	})
}

func TestRunCopiesNoToolsProgramsOrLogs(t *testing.T) {
	w := newWorld(t).furnish()
	w.write("../.codex/AGENTS.md", "instructions")
	for _, file := range []string{"packages/daemon/codex", "logs_2.sqlite", "log/tui.log", "tmp/arg0-linux/one/patch"} {
		w.write("../.codex/"+file, "bulky")
	}
	w.says(w.report("rm -r ~/.codex/{packages,log*,tmp}"), "nothing was lost")
	w.sh("cd ~/.local/share/keepfs; grep -rq instructions && ! grep -rq bulky")
}

func TestOverlappingRunsBothTellOfLostState(t *testing.T) {
	w := newWorld(t).furnish()
	w.write("../.claude/one.md", "first")
	w.write("../.claude/two.md", "second")
	w.sh("git init -q ../other")
	first := w.startRun("auto", "rm ~/.claude/one.md; echo deleted; read")
	first.expectLine("deleted")
	w.in("../other").keepfs("run", "true")
	w.says(first.finish(0), "one.md")

	first = w.startRun("auto", "read; rm ~/.claude/two.md; echo deleted; read")
	second := w.in("../other").startRun("auto", "read")
	first.pressEnter()
	first.expectLine("deleted")
	w.says(second.finish(0), "two.md")
	report := first.finish(0)
	w.says(report, "or another session")
	w.omits(report, "nothing was lost")
}

func TestRunGivesNoAllClearForWhatItDidNotWatch(t *testing.T) {
	w := newWorld(t).furnish()
	w.write("../downloads/paper", "mine")
	w.says(w.keepfs("run", "--allow", "../downloads", "rm", "../downloads/paper").stderr, "in the protected folders")
}

func TestRunKeepsAnAgentFromItsDaemon(t *testing.T) {
	w := newWorld(t)
	w.must(os.WriteFile(w.path("../codex"), []byte("#!/bin/sh\necho \"$@\" $CLAUDE_CODE_DISABLE_AGENT_VIEW"), 0o755))
	for _, args := range [][]string{{"exec"}, {"--no-daemon", "exec"}} {
		if got := w.keepfs(append([]string{"run", "../codex"}, args...)...).stdout; got != "--no-daemon exec 1\n" {
			t.Errorf("%q became %q", args, got)
		}
	}

	dir := fmt.Sprint("/tmp/codex-daemon-", os.Getuid())
	_ = os.Remove(dir) // an earlier run leaves it empty
	if os.Mkdir(dir, 0o700) != nil {
		t.Skip("this user's own Codex has a daemon")
	}
	defer func() { _ = os.RemoveAll(dir) }()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", dir+"/outside")
	w.must(err)
	defer func() { _ = listener.Close() }()
	w.expect(0, confined("bwrap", fmt.Sprintf("test ! -e %[1]s/outside && touch %[1]s/inside", dir))...)
	if w.exists(dir + "/inside") {
		t.Error("later sessions would find a daemon that began in the sandbox")
	}
}

func TestRunWarnsThatBareDropsTheHooks(t *testing.T) {
	w := newWorld(t)
	w.must(os.WriteFile(w.path("../claude"), []byte("#!/bin/sh\n"), 0o755))
	w.says(w.keepfs("run", "../claude", "--bare").stderr, "no hooks under --bare")
}

func TestRunExplainsARefusedWrite(t *testing.T) {
	inEachSandbox(t, func(w *world, kind string) {
		r := w.expect(1, confined(kind, `said=$(touch ~/new 2>&1 | tr -cd 'a-zA-Z -')
			echo "{\"hook_event_name\":\"PostToolUse\",\"session_id\":\"s\",\"cwd\":\"$PWD\",\"tool_name\":\"Bash\",\"tool_input\":{\"command\":\"touch\"},\"tool_response\":\"$said\"}" |
				keepfs hook --agent claude; exit 1`)...)
		w.says(r.stdout, "refused it", "--also")
		w.says(r.stderr, "keepfs refused", "--allow")
	})
}

func TestGitWorksInAProtectedSubfolder(t *testing.T) {
	inEachSandbox(t, func(w *world, kind string) {
		w.in("src").mount()
		w.in("src").expect(0, confined(kind, "git commit -qm edit main.js")...)
	})
}

func TestRunInALargerMountWritesOnlyItsRepository(t *testing.T) {
	inEachSandbox(t, func(w *world, kind string) {
		w.sh("mkdir ../code && cp -a . ../code/one && cp -a . ../code/two")
		w.in("../code").mount()
		one, two := w.in("../code/one"), w.in("../code/two")
		before := one.snapshot()
		one.in("src").expect(0, confined(kind, `! rm ../../two/notes.txt && ! touch ../../new && rm ../notes.txt && keepfs undelete && rm -r ../data`)...)
		two.expect(0, confined(kind, "rm build.sh")...)
		one.keepfs("undo", "--run")
		one.is(before)
		if two.exists("build.sh") {
			w.Error("a sibling's run was taken back")
		}
		if !two.exists("notes.txt") {
			w.Error("a sibling was writable")
		}
	})
}
