package hook

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/git/gittest"
	"github.com/keepfs/keepfs/cmd/internal/session"
)

// stuck keeps notes locked for the rest of the run, so that no hook goes on after its test.
var stuck []*session.Session

func TestTheVerdictComesWhateverHoldsUpTheHook(t *testing.T) {
	dir := gittest.Project(t)
	keeping, judging := keepingLimit, judgingLimit
	t.Cleanup(func() { keepingLimit, judgingLimit = keeping, judging })
	keepingLimit, judgingLimit = 50*time.Millisecond, time.Minute
	notes, err := session.Open(agent.Claude, "s")
	if err != nil {
		t.Fatal(err)
	}
	stuck = append(stuck, notes)
	says := func(command, want, not string) {
		t.Helper()
		call := fmt.Sprintf(`{"hook_event_name":"PreToolUse","session_id":"s","cwd":%q,"tool_name":"Bash","tool_input":{"command":%q}}`, dir, command)
		if _, got, _ := answer(t, Hook{Agent: agent.Claude, Dir: "/"}, call); !strings.Contains(got, want) || strings.Contains(got, not) {
			t.Errorf("%s: want %q and not %q in %s", command, want, not, got)
		}
	}
	says("make", "NOT protected", "deny")
	says("rm .env", `"deny"`, "could not be checked")
	says("mv notes.txt docs", "NOT protected", "deny")
	says("mv ~/.gitconfig docs", "could not be kept first", "could not be checked")

	// Now the guard is held up too: the notes on the terminal never open.
	gittest.Shell(t, dir, `for lock in ../.local/state/keepfs/guard/sessions/*.lock; do rm -f "${lock%.lock}"; mkfifo "${lock%.lock}"; done`)
	judgingLimit = keepingLimit
	says("make", "could not be checked in time", "NOT protected")
}
