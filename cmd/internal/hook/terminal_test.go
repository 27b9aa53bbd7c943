package hook

import (
	"fmt"
	"testing"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/git/gittest"
)

func TestVSCodesTerminalStaysWhereItWasLeft(t *testing.T) {
	dir := gittest.Project(t)
	gittest.Shell(t, dir, "mkdir ../thesis; echo years | tee ../thesis/draft.tex > ../diary")
	for i, step := range []struct {
		command            string
		background, blocks bool
	}{
		{command: "rm draft.tex"}, {command: "cd ../thesis"}, {command: "cd typo; ls"}, {command: "cd /", background: true},
		{command: "rm draft.tex", blocks: true}, {command: "rm draft.tex", background: true},
		{command: "cd ../project/src"}, {command: "cd .."}, {command: "rm draft.tex diary"},
	} {
		for _, event := range []string{"PreToolUse", "PreToolUse", "PostToolUse"} { // it loads several agents' hooks
			call := fmt.Sprintf(`{"hookEventName":%q,"sessionId":"s","tool_use_id":"%d","cwd":%q,"timestamp":"now",
				"tool_name":"run_in_terminal","tool_input":{"command":%q,"isBackground":%v}}`, event, i, dir, step.command, step.background)
			blocks, _, why := answer(t, Hook{Agent: agent.Claude, Dir: "/", GuardOnly: true, BlockByStatus: true}, call)
			if blocks != step.blocks {
				t.Fatalf("step %d, %q: blocks: %v, %s", i, step.command, blocks, why)
			}
			if blocks {
				break
			}
		}
	}
}
