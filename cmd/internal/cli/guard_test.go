package cli

import (
	"strings"
	"testing"

	"github.com/keepfs/keepfs/cmd/internal/git/gittest"
)

func TestGuardAndBackupCommands(t *testing.T) {
	dir := gittest.Project(t)
	for _, step := range []struct {
		args, stdin string
		status      int
		says        string
	}{
		{"guard", "", 0, ""},
		{"guard", `{"tool_name":"Bash","tool_input":{"command":"rm .env"}}`, 2, ".env"},
		{"guard --agent vim", "", 2, "claude, codex"},
		{"guard check rm -rf data", "", 2, "data/hero.json"},
		{"guard check --shell cmd rd /s node_modules", "", 0, "Passes"},
		{"guard install --dry-run", "", 0, "Would add"},
		{"guard uninstall", "", 0, "is not in"},
		{"-C " + dir + "/src guard install --agent gemini", "", 0, "project/.gemini/settings.json"},
		{"guard install --agent gemini", "", 0, "already"},
		{"guard uninstall --agent gemini", "", 0, "Removed"},
		{"guard install --user", "", 0, strings.TrimSuffix(dir, "project") + ".claude/settings.json"},
		{"backup --dry-run ../b.zip", "", 0, "data/hero.json"},
		{"backup ../b.zip", "", 0, "1 edited file"},
		{"backup ../b.zip", "", 1, "exists already"},
		{"backup", "", 0, dir + "-2"},
	} {
		var out strings.Builder
		argv := append([]string{"keepfs", "-C", dir}, strings.Fields(step.args)...)
		if status := Main(argv, strings.NewReader(step.stdin), &out, &out); status != step.status || !strings.Contains(out.String(), step.says) {
			t.Errorf("%s: status %d, %q; want %d, %q", step.args, status, &out, step.status, step.says)
		}
	}
}
