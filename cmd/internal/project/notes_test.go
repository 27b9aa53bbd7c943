//go:build unix

package project

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/keepfs/keepfs/cmd/internal/config"
)

func TestAnEarlierReleasesNotesAreAdopted(t *testing.T) {
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	const dir = "/nowhere/app"
	for kind, content := range map[string]string{"projects": dir, "mounts": dir + "\x00allow-other", "paused": "", "runs": `[{"id":"R"}]`} {
		if err := writeNote(filepath.Join(config.StateDir(), kind, fmt.Sprintf("%.12x", sha256.Sum256([]byte(dir)))), content); err != nil {
			t.Fatal(err)
		}
	}
	if mounts := Remounts(); !slices.Equal(mounts, []Remount{{dir, true}}) {
		t.Errorf("the mounts are %+v", mounts)
	}
	if _, paused := Paused(dir); !paused || len(KnownRuns(dir)) != 1 {
		t.Errorf("paused is %v, and the runs are %+v", paused, KnownRuns(dir))
	}
	if left, _ := os.ReadDir(config.StateDir()); len(left) != 1 {
		t.Errorf("the state folder has %v", left)
	}
	if forgot, err := ForgetRemount(dir); !forgot || err != nil || len(Remounts()) > 0 {
		t.Errorf("forgetting gave %v, %v", forgot, err)
	}
}
