package guard

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keepfs/keepfs/cmd/internal/git/gittest"
)

// BenchmarkHook times whole processes, as an agent pays for them before each command.
func BenchmarkHook(b *testing.B) {
	keepfs := filepath.Join(b.TempDir(), "keepfs")
	if out, err := exec.Command("go", "build", "-o", keepfs, "github.com/keepfs/keepfs/cmd/keepfs").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, out)
	}
	dir := gittest.Project(b)
	for _, test := range []struct {
		name, command string
		argv          []string
		status        int
	}{
		{"harmless", "git status && ls -la src/*.js | head", []string{keepfs, "guard"}, 0},
		{"blocked", "rm -rf data", []string{keepfs, "guard"}, 2},
		{"empty-node-script", "", []string{"node", "-e", ""}, 0},
	} {
		b.Run(test.name, func(b *testing.B) {
			if _, err := exec.LookPath(test.argv[0]); err != nil {
				b.Skip(err)
			}
			call := fmt.Sprintf(`{"hook_event_name":"PreToolUse","cwd":%q,"tool_name":"Bash","tool_input":{"command":%q}}`, dir, test.command)
			for b.Loop() {
				hook := exec.Command(test.argv[0], test.argv[1:]...)
				hook.Stdin = strings.NewReader(call)
				if err := hook.Run(); hook.ProcessState.ExitCode() != test.status {
					b.Fatalf("want status %d: %v", test.status, err)
				}
			}
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N), "ms/op")
		})
	}
}
