//go:build linux

package restore

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keepfs/keepfs/journal"
)

func TestADatabaseThatIsOpenedAfterPlanningIsLeftAlone(t *testing.T) {
	database := func(filler string) string { return "SQLite format 3\x00\x02\x00" + strings.Repeat(filler, 494) }
	b := newBench(t)
	b.make("db", database("o"), 0o644)
	b.make("notes", "idea", 0o644)
	before := b.change(func(e Editor) error {
		return errors.Join(e.Remove("notes", false), e.Remove("db", false), b.create(e, "db", database("n")))
	})
	goal, err := b.At(before, journal.Scope{}, true)
	b.must(err)
	plan, err := goal.Plan()
	b.must(err)

	file, err := os.Open(filepath.Join(b.folder, "db"))
	b.must(err)
	server := exec.CommandContext(t.Context(), "sleep", "60")
	server.Stdin = file
	b.must(server.Start(), file.Close())
	t.Cleanup(func() { _ = server.Wait() }) // the test's end kills it

	result, err := plan.Apply("rewind", func(int, int) {})
	b.must(err)
	if len(result.Problems) != 1 || !strings.Contains(result.Problems[0].Why, "has this database open") {
		t.Errorf("the problems are %+v", result.Problems)
	}
	if state := b.state(); state["db"].content != database("n") || state["notes"].content != "idea" {
		t.Errorf("the project is %v", state)
	}
}
