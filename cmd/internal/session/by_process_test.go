//go:build linux

package session

import (
	"os"
	"testing"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/proc"
)

func TestWhoseAChangeIsByItsProcess(t *testing.T) {
	var old proc.Start
	hook, later := proc.StartOf(os.Getppid()), proc.StartOf(os.Getpid())
	a := new(Agent)
	for _, m := range []Moment{shell("one", "rm a"), shell("one", "rm b"), write("one", "notes")} {
		a = a.Begin(m.In(top), 3, hook)
	}
	owner := func(a *Agent, changed string, below ...Process) string {
		if event := a.LabelerFor("claude", below).Label(changed); event != nil {
			return event.Command
		}
		return ""
	}
	ended := a.After(at(agent.After, shell("one", "rm b")), later)
	for name, test := range map[string]struct{ got, want string }{
		"told apart by their words":  {owner(a, "x", Process{CommandLine: "rm  a", Start: later}), "rm a"},
		"below a shell that stays":   {owner(a, "x", Process{Hosts: true, Start: old}, Process{CommandLine: "rm a", Start: later}), "rm a"},
		"the agent's own write":      {owner(a, "notes"), "Write notes"},
		"the agent, another file":    {owner(a, "x"), ""},
		"a server from before":       {owner(a, "x", Process{CommandLine: "serve", Start: old}), ""},
		"its formatter":              {owner(a, "notes", Process{CommandLine: "format", Start: old}), "Write notes"},
		"started after a call ended": {owner(ended, "x", Process{CommandLine: "make", Start: later}), "rm a"},
	} {
		if test.got != test.want {
			t.Errorf("%s: it is %q, not %q", name, test.got, test.want)
		}
	}
	if a.PromptOf(shell("one", "")) != 3 || a.PromptOf(shell("two", "")) != 0 {
		t.Error("the prompt is not just the session's")
	}
	if a.Renewed().Calls[0].event == a.Calls[0].event {
		t.Error("a call goes on in its event after a recovery")
	}
	if left := a.After(Moment{Kind: agent.Stop, Session: "one"}, later); left != nil {
		t.Errorf("%d calls outlast their turn", len(left.Calls))
	}
}
