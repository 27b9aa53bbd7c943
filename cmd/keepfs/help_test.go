//go:build linux

package main

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/cli"
)

func TestHelpTeaches(t *testing.T) {
	w := newWorld(t)
	w.says(w.keepfs().stdout, "keepfs enable", "keepfs run -- claude", "keepfs lost", "keepfs undelete")
	w.says(w.keepfs("help").stdout, "Get files back:", "Examples:", "--version")
	w.says(w.keepfs("help", "guard", "install").stdout, "--user")
	w.says(w.expect(2, "keepfs", "help", "nonsense").stderr, "keepfs help")
	w.says(w.expect(2, "keepfs", "undelet").stderr, "Did you mean", "undelete")
	for _, program := range []string{"keepfs", "undelete"} {
		if version := w.expect(0, program, "--version").stdout; !regexp.MustCompile(`^keepfs version \d\S+\n$`).MatchString(version) {
			t.Errorf("%s --version printed %q", program, version)
		}
	}
}

func TestHelpHasExamplesAndAGroupForEveryCommand(t *testing.T) {
	var check func(*cobra.Command)
	check = func(command *cobra.Command) {
		if !strings.Contains(command.Example, command.CommandPath()) {
			t.Errorf("%s has no example", command.CommandPath())
		}
		if command.Parent() == command.Root() && command.GroupID == "" && command.Name() != "completion" {
			t.Errorf("%s is in no group", command.CommandPath())
		}
		for _, child := range command.Commands() {
			if child.IsAvailableCommand() {
				check(child)
			}
		}
	}
	check(cli.Commands())
}

func TestCompletionOffersLostPathsAndEvents(t *testing.T) {
	w := newWorld(t).furnish()
	w.mount()
	w.sh("rm -r data notes.txt; echo oops > build.sh; git status")
	for line, want := range map[string]string{
		"keepfs __completeNoDesc undelete ":         "data/ notes.txt",
		"undelete __completeNoDesc data/":           "data/character.json data/map.bin data/saves/",
		"keepfs __completeNoDesc restore b":         "build.sh",
		"keepfs __completeNoDesc -C src show ../no": "../notes.txt",
		"keepfs __completeNoDesc undo ":             "1",
		"keepfs __completeNoDesc unpin ":            "",
		"undelete __completeNoDesc --event ":        "1",
		"keepfs __completeNoDesc run --sandbox ":    "auto bwrap landlock off",
		"keepfs __completeNoDesc -C / undelete ":    "",
	} {
		candidates, _, _ := strings.Cut(w.expect(0, strings.Split(line, " ")...).stdout, ":")
		if got := strings.Join(strings.Fields(candidates), " "); got != want {
			t.Errorf("%q offers %q, not %q", line, got, want)
		}
	}
}

func TestCompletionWorksInEachShell(t *testing.T) {
	for shell, setUp := range map[string]string{
		"bash --norc": "source /usr/share/bash-completion/bash_completion; source <(keepfs completion bash)",
		"zsh -f":      "autoload -U compinit; compinit -u; source <(keepfs completion zsh)",
		"fish -N":     "keepfs completion fish | source",
	} {
		t.Run(shell, func(t *testing.T) {
			w := newWorld(t).furnish()
			w.mount()
			w.sh("rm -r data")
			w.unmount()
			b := w.browse("exec "+shell).press(setUp+"; cd kenku; printf 'is %s\\n' ready", "Enter").await("is ready")
			b.press("undelete data/s", "Tab").await("data/saves/").press("Tab").await(`data/saves/day\ 1`)
			b.press("Enter").await("Restored 1 file")
			b.press("keepfs restore data/ch", "Tab").await("data/character.json")
		})
	}
}
