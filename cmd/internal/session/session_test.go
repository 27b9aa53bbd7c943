package session

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/agent"
)

func scratchHome(t *testing.T) {
	home := t.TempDir()
	for _, name := range []string{"HOME", "USERPROFILE", "XDG_STATE_HOME"} {
		t.Setenv(name, home)
	}
}

func open(t *testing.T, id string) *Session {
	t.Helper()
	s, err := Open(agent.Claude, id)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOtherSessionsSeeACallWhileItRuns(t *testing.T) {
	scratchHome(t)
	s, m := open(t, "one"), shell("one", "TOKEN=hunter2 make clean")
	stored := func() string {
		content, _ := os.ReadFile(filepath.Join(folder(), s.name))
		return string(content)
	}
	s.Begin(m, time.Now(), []Place{{Dir: top, Prompt: 7, Checkpointed: true}})
	must(t, s.Save()) // its hook still has its turn
	if running := runningIn(top, Moment{}); len(running) != 1 || !strings.Contains(running[0].Command, "make clean") || strings.Contains(stored(), "hunter2") {
		t.Errorf("the notes are %s", stored())
	}
	if running := runningIn(top+"2", Moment{}); len(running) > 0 {
		t.Errorf("another project has %+v", running)
	}
	s.Pass(at(agent.After, m))
	must(t, s.Close())
	if len(runningIn(top, Moment{})) > 0 || strings.Contains(stored(), "TOKEN") {
		t.Errorf("after the call, the notes are %s", stored())
	}
}

func TestNotesAreBounded(t *testing.T) {
	scratchHome(t)
	for i := range maxSessions + 10 {
		must(t, open(t, fmt.Sprint(i)).Close())
	}
	if all, _ := os.ReadDir(folder()); len(Recent()) != maxSessions || len(all) != 2*maxSessions {
		t.Errorf("%d sessions are noted, in %d files", len(Recent()), len(all))
	}
	var s Session
	for i := range 3 * maxCalls {
		m := shell("one", fmt.Sprint(i))
		if s.Begin(m, time.Now(), nil); i > 0 {
			s.Pass(at(agent.After, m))
		}
	}
	if first := s.Calls.Find(shell("one", "0")); len(s.Calls) > maxOver+2 || first == nil {
		t.Errorf("%d calls are noted, and the one that still runs is %v", len(s.Calls), first)
	}
}

func TestAPromptThatArrivesTwiceIsOneTurn(t *testing.T) {
	var s Session
	now := time.Now()
	if !s.BeginTurn("go on", now) || s.BeginTurn("go on", now.Add(time.Second)) {
		t.Error("not just the first arrival began a turn")
	}
	first := s.Turn
	s.Prompt = "" // the agent has acted
	if !s.BeginTurn("go on", now.Add(time.Minute)) || s.Turn == first {
		t.Error("the same words later began no new turn")
	}
}

func TestCallsSideBySideShareOneNotice(t *testing.T) {
	var s Session
	start, places := time.Now(), []Place{{Dir: top}}
	s.Begin(shell("one", "slow"), start, places)
	quick := s.Begin(shell("one", "quick"), start.Add(time.Second), places)
	if since := s.UntoldSince(quick); !since.Equal(start) {
		t.Errorf("the first notice begins %v after the first call", since.Sub(start))
	}
	s.Told = start.Add(2 * time.Second)
	if since := s.UntoldSince(&s.Calls[0]); !since.Equal(s.Told) {
		t.Errorf("the second notice begins %v before the first was given", s.Told.Sub(since))
	}
}
