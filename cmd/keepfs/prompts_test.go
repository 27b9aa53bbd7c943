//go:build linux

package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/keepfs/keepfs/cmd/internal/text"
)

// puppet is an agent in a process of its own, so that what the test does is the user's doing.
type puppet struct {
	*world
	session string
	orders  io.Writer
	answers *bufio.Reader
}

func (w *world) puppet(session string, wrapper ...string) *puppet {
	script := "../agent-" + session
	w.write(script, `while read -r order; do eval "$order" </dev/null >/dev/null; echo; done`)
	command := w.command(append(wrapper, "bash", w.path(script))...)
	orders, err := command.StdinPipe()
	answers, otherErr := command.StdoutPipe()
	w.must(err, otherErr, command.Start())
	w.Cleanup(func() { w.must(orders.Close(), command.Wait()) })
	return &puppet{w, session, orders, bufio.NewReader(answers)}
}

// do has the agent's own process run one line.
func (p *puppet) do(line string) {
	p.Helper()
	fmt.Fprintln(p.orders, line)
	_, err := p.answers.ReadString('\n')
	p.must(err)
}

func (p *puppet) tell(event string, fields map[string]string) {
	input, err := json.Marshal(struct {
		Event   string            `json:"hook_event_name"`
		Session string            `json:"session_id"`
		Cwd     string            `json:"cwd"`
		Prompt  string            `json:"prompt,omitempty"`
		Tool    string            `json:"tool_name,omitempty"`
		ID      string            `json:"tool_use_id,omitempty"`
		Input   map[string]string `json:"tool_input"`
	}{event, p.session, p.project, fields["prompt"], fields["tool"], fields["command"] + fields["file_path"], fields})
	p.must(err)
	p.do("sh -c 'keepfs hook --agent claude' <<< " + text.Quote(string(input)))
}

func (p *puppet) prompt(words string) { p.tell("UserPromptSubmit", map[string]string{"prompt": words}) }

// announce begins a call, given as "Write FILE" or a command line, and returns what ends it.
func (p *puppet) announce(call string) (end func()) {
	fields := map[string]string{"tool": "Bash", "command": call}
	if file, ok := strings.CutPrefix(call, "Write "); ok {
		fields = map[string]string{"tool": "Write", "file_path": p.path(file)}
	}
	p.tell("PreToolUse", fields)
	return func() { p.tell("PostToolUse", fields) }
}

func (p *puppet) start(command string) { p.do("bash -c " + text.Quote(command)) }

func (p *puppet) bash(command string) {
	defer p.announce(command)()
	p.start(command)
}

func (p *puppet) writes(file, content string) {
	defer p.announce("Write " + file)()
	p.do(fmt.Sprintf("echo %s > %s", text.Quote(content), file))
}

// did checks each of a prompt's events, oldest first, as "command: paths".
func (w *world) did(prompt string, want ...string) {
	w.Helper()
	var got []string
	for _, event := range slices.Backward(w.rows("log", "--prompt", prompt)) {
		var paths []string
		for _, entry := range w.rows("log", fmt.Sprint(event.ID)) {
			paths = append(paths, entry.Path)
		}
		slices.Sort(paths)
		got = append(got, event.Command+": "+strings.Join(slices.Compact(paths), " "))
	}
	if !slices.Equal(got, want) {
		w.Errorf("prompt %s did %q, not %q:\n%s", prompt, got, want, w.keepfs("log", "--all").stdout)
	}
}

func eachWay(t *testing.T, test func(w *world, mounted bool)) {
	for _, way := range []string{"checkpoints", "mount"} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			w.sh("git init -q; seq 9 | tee a b c mine; git add -A; git commit -qm first")
			if way == "mount" {
				w.mount()
			}
			test(w, way == "mount")
		})
	}
}

func TestEachToolCallIsAnEventOfItsPrompt(t *testing.T) {
	eachWay(t, func(w *world, _ bool) {
		agent := w.puppet("one")
		agent.prompt("First")
		agent.writes("a", "one")
		w.sh("echo between calls >> mine")
		end := agent.announce("Write b")
		agent.do("echo one > b")
		w.sh("echo meanwhile >> mine")
		end()
		agent.bash("echo two > a; rm c")
		agent.tell("Stop", nil)
		w.sh("echo between prompts >> mine")
		agent.prompt("Second")
		agent.writes("new", "made")
		agent.prompt("Thanks")
		w.did("1", "Write a: a", "Write b: b", "echo two > a; rm c: a c")
		w.did("last", "Write new: new")
		w.says(w.keepfs("log", "--prompts").stdout, "claude", "First", "created 1 file", "changed nothing")
		w.says(w.keepfs("log", "--prompt", "1", "--stat").stdout, "3 files changed, 2 insertions(+), 27 deletions(-)")
		if touched := w.rows("log", "--prompts", "new"); len(touched) != 1 || touched[0].ID != 2 {
			w.Errorf("the prompts that changed a file are %+v", touched)
		}
		w.says(w.keepfs("__complete", "undo", "--prompt", "").stdout, "last", "2\tSecond")
		w.says(w.expect(1, "keepfs", "log", "--prompt", "9").stderr, "no prompt 9")
	})
}

func TestCallsSideBySideAreToldApart(t *testing.T) {
	eachWay(t, func(w *world, _ bool) {
		one, two := w.puppet("one"), w.puppet("two")
		one.prompt("First")
		two.prompt("Second")
		ends := []func(){one.announce("rm a"), one.announce("Write new"), two.announce("rm c"), one.announce("rm b")}
		one.start("rm a")
		one.start("rm b")
		two.start("rm c")
		one.do("echo made > new")
		for _, end := range ends {
			end()
		}
		commands := map[string]string{}
		for _, path := range []string{"a", "b", "c", "new"} {
			commands[path] = w.rows("log", path)[0].Command
		}
		if got := fmt.Sprint(commands); got != "map[a:rm a b:rm b c:rm c new:Write new]" {
			w.Errorf("the commands are %s", got)
		}
		w.did("2", "rm c: c")
	})
}

func TestACallThatNeverEndsTakesNothingOfTheUsers(t *testing.T) {
	eachWay(t, func(w *world, _ bool) {
		agent := w.puppet("one")
		agent.prompt("Refused")
		agent.announce("make clean")
		agent.announce("Write mine")
		w.sh("echo by hand > mine")
		agent.prompt("Cut short")
		agent.announce("sh -c 'rm a'")
		agent.start("sh -c 'rm a'")
		w.keepfs("log")
		agent.start("true")
		agent.tell("Stop", nil)
		w.did("1")
		w.did("2", "sh -c 'rm a': a")
	})
}

func TestOnAMountACallHasItsOwnProcessesOnly(t *testing.T) {
	w := mountedWith(t, "seq 9 | tee a b mine; mkfifo ../go ../done; git init -q; git add -A; git commit -qm first")
	agent := w.puppet("one")
	agent.prompt("First")
	const late = "read < ../go; rm a; echo > ../done"
	end := agent.announce(late)
	agent.do("bash -c " + text.Quote(late) + " &")
	end()
	end = agent.announce("rm b")
	w.sh("rm mine; echo > ../go; read < ../done")
	agent.start("rm b")
	end()
	w.did("1", late+": a", "rm b: b")
}

func TestPromptsAreRecordedInARunsSandbox(t *testing.T) {
	w := mountedWith(t, "seq 9 > a; git init -q; git add -A; git commit -qm first")
	agent := w.puppet("one", "keepfs", "run", "--")
	agent.prompt("First")
	agent.writes("a", "one")
	agent.bash("echo two > a")
	w.did("1", "Write a: a", "echo two > a: a")
}

func TestOnlyThePromptsBeginningIsStoredWithoutSecrets(t *testing.T) {
	eachWay(t, func(w *world, mounted bool) {
		agent := w.puppet("one")
		agent.prompt(strings.Repeat("é", 190) + " ghp_0123456789abcdefghijABCDEFGHIJ012345 and then some more")
		agent.announce("API_TOKEN=hunter2 make")
		w.expect(1, "grep", "-r", "hunter2", w.home)
		w.write("../.config/keepfs/config.toml", "[history]\nprompts = false\n")
		agent.prompt("confidential")
		agent.do("cd /")
		w.says(w.keepfs("log", "--prompts", "--json").stdout, `"prompt":""`, `é *** and t"`)
		if mounted {
			w.unmount()
		}
		w.expect(1, "grep", "-r", "-e", "ghp_0", "-e", "hunter2", "-e", "confidential", "-e", "some more", w.home)
	})
}

func TestBrowseGroupsEventsAndTakesBackAPrompt(t *testing.T) {
	w := newWorld(t).furnish()
	w.mount()
	agent := w.puppet("one")
	agent.prompt("Reset the database")
	agent.bash("rm -r data")
	agent.writes("made", "new")
	agent.prompt("Tweak it")
	agent.bash("sed -i s/roll/dice/ src/dice/roll.js")
	b := w.browse(browseProject).await("Prompt 1: Reset the database", "Prompt 2: Tweak it", "2 of 2", "[3 files lost]", "Lost: deleted")
	b.press("C-a").await("2 marked").press("Enter").await("Would restore").press("Enter").await("Restored", "!lost]")
	if w.exists("made") || !w.exists("data/map.bin") || w.read("src/dice/roll.js") != "dice\n" {
		t.Error("not just the prompt was taken back")
	}
	b.press("tweak").await("1 of 1", "roll.js")
}

func TestEditsByHandAfterARefusalAreNoPrompts(t *testing.T) {
	eachWay(t, func(w *world, _ bool) {
		one, two := w.puppet("one"), w.puppet("two")
		one.prompt("Go on")
		one.announce("Write a")
		w.sh("echo by hand > a; keepfs log")
		one.announce("make")
		w.sh("echo by hand > b")
		one.prompt("Go on")
		one.announce("make all")
		w.sh("echo by hand > c")
		two.prompt("In a new session")
		w.sh("echo by hand > mine")
		two.writes("new", "made")
		w.did("1")
		w.did("2")
		w.did("3", "Write new: new")
	})
}
