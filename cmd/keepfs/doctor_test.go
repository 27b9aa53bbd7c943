//go:build linux

package main

import (
	"os"
	"testing"
)

func TestDoctorPassesAndCleansUp(t *testing.T) {
	w := newWorld(t)
	// Settings that would lose the canary in a real project.
	w.write("../.config/keepfs/config.toml", "exclude = ['**']\n")
	r := w.expect(0, "env", "TMPDIR="+w.project, "keepfs", "doctor")
	w.says(r.stdout, "ok    mount", "ok    checkpoint", "ok    nesting", "ok    bwrap", "ok    landlock", "will use bubblewrap")
	if left, _ := os.ReadDir(w.project); len(left) > 0 {
		t.Errorf("left %v behind", left)
	}
}

func TestDoctorExplainsABrokenSandbox(t *testing.T) {
	w := newWorld(t)
	r := w.expect(0, w.withBrokenBubblewrap("keepfs", "doctor")...)
	w.says(r.stdout, "FAIL  bwrap", "uid map", "fix:", "will use Landlock")
}

func TestDoctorIsContentWithCheckpoints(t *testing.T) {
	w := newWorld(t)
	r := w.expect(0, "bwrap", "--bind", "/", "/", "--dev", "/dev", "keepfs", "doctor")
	w.says(r.stdout, "FAIL  fuse", "ok    checkpoint", "ready, with checkpoints")
}

func TestDoctorNamesBrokenSettings(t *testing.T) {
	w := newWorld(t).furnish()
	w.write(".keepfs.toml", "[guard\n")
	w.says(w.expect(1, "keepfs", "doctor").stdout, "FAIL  settings", ".keepfs.toml")
}

func TestDoctorFailsIfNeitherWayWorks(t *testing.T) {
	w := newWorld(t)
	r := w.expect(1, "env", "TMPDIR="+w.path("missing"), "keepfs", "doctor")
	w.says(r.output(), "FAIL  mount", "TMPDIR", "cannot protect")
}
