package session

import (
	"path/filepath"
	"testing"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/agent"
)

var top, _ = filepath.Abs("/kenku")

func shell(session, command string) Moment {
	return Moment{Kind: agent.Before, Agent: agent.Claude, Session: session, Call: Digest(command), Command: command, Shell: true, Dir: top}
}

func write(session, file string) Moment {
	m := shell(session, "Write "+file)
	m.Shell, m.Files = false, []string{filepath.Join(top, file)}
	return m
}

func at(kind agent.Moment, m Moment) Moment {
	m.Kind = kind
	return m
}

func running(moments ...Moment) (table Calls) {
	for _, m := range moments {
		table = table.With(Call{Moment: m, Began: time.Now(), Places: []Place{{Dir: top, Prompt: 1, Checkpointed: true}}}, 0)
	}
	return table
}

func TestWhoseAChangeIsByItsPath(t *testing.T) {
	build, remove, notes, list := shell("one", "make"), shell("one", "rm -rf data"), write("one", "docs/notes.md"), shell("two", "ls")
	below := shell("one", "rm -r saves .")
	below.Dir = filepath.Join(top, "data")
	absolute := shell("one", "rm -r "+filepath.Join(top, "data"))
	for name, test := range map[string]struct {
		calls         Calls
		moment        Moment
		changed, want string
	}{
		"between calls":               {nil, build, "a", ""},
		"during a command":            {running(build), at(agent.After, build), "a", "make"},
		"a file tool's file":          {running(build, notes), at(agent.After, build), "docs/notes.md", notes.Command},
		"its temporary file":          {running(notes), at(agent.After, notes), "docs/notes.md.tmp.12", notes.Command},
		"not a file tool's file":      {running(notes), at(agent.After, notes), "a", ""},
		"named by one of two":         {running(remove, build), at(agent.After, build), "data/a", "rm -rf data"},
		"named by neither":            {running(build, remove), at(agent.After, build), "a", "make (or, at the same time: rm -rf data)"},
		"after a refusal":             {running(build), at(agent.Prompt, build), "a", "(perhaps by: make)"},
		"seen by a query":             {running(build), Moment{}, "a", "(perhaps by: make)"},
		"seen by another session":     {running(remove, list), at(agent.After, list), "data/a", "rm -rf data"},
		"named by a pattern":          {running(shell("one", "rm -r data/*")), list, "data/saves/a", "rm -r data/*"},
		"named from a folder below":   {running(below), list, "data/saves/a", below.Command},
		"only the folder it is in":    {running(below), list, "data/a", "(perhaps by: " + below.Command + ")"},
		"named by its absolute path":  {running(absolute), list, "data/a", absolute.Command},
		"outside, with the same name": {running(write("one", "../a")), at(agent.Stop, build), "a", ""},
	} {
		got := test.calls.owners(top, test.moment).Of(test.changed)
		sure := test.want != "" && test.want[0] != '('
		if got.Command != test.want || sure != (got.Prompt == 1) {
			t.Errorf("%s: it is %q of prompt %d, not %q", name, got.Command, got.Prompt, test.want)
		}
	}
}

func TestAnOverdueCallOwnsNothingUntilItEnds(t *testing.T) {
	m := shell("one", "rm a")
	table := running(m)
	table[0].Began = time.Now().Add(-2 * patience)
	if got := table.owners(top, Moment{}).Of("a"); got.Command != "" {
		t.Errorf("before its end, the change is %q", got.Command)
	}
	if got := table.owners(top, at(agent.After, m)).Of("a"); got.Command != "rm a" {
		t.Errorf("at its end, the change is %q", got.Command)
	}
}

func TestACallIsKnownAgainAtItsEnd(t *testing.T) {
	m := shell("one", "./clean")
	table := running(m)
	doubted := table.owners(top, shell("two", "ls")).Of("a")
	if ending, found := table.owners(top, at(agent.After, m)).Ending(); !found || ending.Call == "" || ending.Call != doubted.Call {
		t.Errorf("it was %q, and ends as %q", doubted.Call, ending.Call)
	}
}
