package retention

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
)

func TestMain(m *testing.M) {
	// On a nearly full disk, a checkpoint starts this program for a prune.
	if len(os.Args) > 1 && os.Args[1] == "prune" {
		return
	}
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newHome returns the default settings, of a user who has no project yet.
func newHome(t *testing.T) config.User {
	home := t.TempDir()
	for _, variable := range []string{"HOME", "USERPROFILE", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"} {
		t.Setenv(variable, home)
	}
	t.Cleanup(func() { // an archive is read-only
		_ = filepath.WalkDir(home, func(path string, _ os.DirEntry, _ error) error { return os.Chmod(path, 0o700) })
	})
	settings, err := config.LoadUser()
	must(t, err)
	return settings
}

func checkpoint(t *testing.T, dir string) {
	_, err := project.TakeCheckpoint(dir, project.Checkpoint{})
	must(t, err)
}

// editedProject returns a project whose one file has three earlier versions of about 200 kB.
func editedProject(t *testing.T) string {
	dir := proc.Physical(t.TempDir())
	for version := range 4 {
		text := fmt.Sprintln(strings.Repeat("draft ", version+1)) + strings.Repeat("a line in "+filepath.Base(dir)+"\n", 15_000)
		must(t, os.WriteFile(filepath.Join(dir, "thesis.txt"), []byte(text), 0o600))
		checkpoint(t, dir)
	}
	return dir
}

func TestOnlyATypedLimitTakesTheLastVersionOfALostFile(t *testing.T) {
	request, dir := BySettings(newHome(t)), editedProject(t)
	must(t, os.Remove(filepath.Join(dir, "thesis.txt")))
	checkpoint(t, dir)
	request.Policy.Before = time.Now().Add(time.Hour)
	if report, err := request.PruneInStages(dir); err != nil || report.Versions != 3 || report.Left == 0 {
		t.Errorf("by the settings: %+v, %v", report, err)
	}
	request.Policy.Retention = false
	if report, err := request.PruneInStages(dir); err != nil || report.Versions != 1 {
		t.Errorf("as typed: %+v, %v", report, err)
	}
}

func TestTheOldestEditsOfAnyProjectGiveWayToTheTotal(t *testing.T) {
	settings := newHome(t)
	older, newer := editedProject(t), editedProject(t)
	for _, dir := range []string{older, newer} {
		must(t, Tend(dir, settings))
	}
	settings.Retention.MaxTotal.Bytes = project.Total() - 100_000
	pruned := map[string]int{}
	must(t, BySettings(settings).PruneAll([]string{newer, older}, func(dir string, report journal.PruneReport) { pruned[dir] = report.Versions }))
	if pruned[older] == 0 || pruned[newer] != 0 || project.Total() > settings.Retention.MaxTotal.Bytes {
		t.Errorf("%v went, and %d bytes are left", pruned, project.Total())
	}
}
