//go:build linux

package main

import (
	"fmt"
	"strings"
	"testing"
)

// Any look at another project would stall the hook, if that lay on a network disk that has died.
func TestAHookLooksAtNoOtherProject(t *testing.T) {
	w := parallelWorld(t).furnish()
	w.sh("mkdir -p ~/nas/faraway; cd ~/nas/faraway; echo 1 > a; keepfs checkpoint; rm a; keepfs checkpoint")
	for i, event := range []string{"SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse"} {
		w.write("notes", fmt.Sprint("so that each checkpoint copies ", i))
		w.write("../call", fmt.Sprintf(`{"hook_event_name":%q,"session_id":"s","cwd":%q,"tool_name":"Bash","tool_input":{"command":"make"}}`, event, w.project))
		w.sh("strace -fo ../trace -s 4096 -e trace=%file keepfs hook < ../call")
		trace := w.read("../trace")
		w.says(trace, `"notes"`)
		for line := range strings.Lines(trace) {
			if strings.Contains(line, w.home+"/nas") {
				t.Errorf("at %s: %s", event, line)
			}
		}
	}
}
