package install

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestSystemdTakesAnyPathOfTheProgram(t *testing.T) {
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Skip("needs systemd-analyze")
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("XDG_STATE_HOME", filepath.Join(t.TempDir(), `o'"\ %h`))
	for name, word := range map[string]string{
		"José 100%": `José 100%%"`, "o'brien": `o'brien"`, `a"b\c`: `a\"b\\c"`, "${HOME}\n": `$${HOME}\n"`,
	} {
		program, unit := filepath.Join(t.TempDir(), name), LoginUnit()
		if err := os.WriteFile(program, nil, 0o755); err != nil {
			t.Fatal(err)
		}
		if err := unit.Install(program); err != nil {
			t.Fatal(err)
		}
		content, _ := os.ReadFile(unit.Path())
		complaints, err := exec.Command("systemd-analyze", "verify", "--man=no", unit.Path()).CombinedOutput()
		if err != nil || strings.Contains(string(complaints), unit.Name) || !strings.Contains(string(content), "/"+word+" remount\n") {
			t.Errorf("%q: %v: %s\n%s", name, err, complaints, content)
		}
	}
}
