package guard

import (
	"strings"
	"testing"

	"github.com/keepfs/keepfs/cmd/internal/git/gittest"
	"github.com/keepfs/keepfs/cmd/internal/guard/effect"
	"github.com/keepfs/keepfs/cmd/internal/project"
)

func TestAFreshCheckpointPassesOnlyWhatItHolds(t *testing.T) {
	dir := gittest.Project(t)
	gittest.Shell(t, dir, `
		mkdir -p ~/.config/keepfs ../thesis; printf '%s\n' 'max_copy_size = "100k"' 'exclude = ["*.iso"]' > ~/.config/keepfs/config.toml
		git add -f node_modules/pad; git commit -qm vendored; git stash -q; git stash apply -q; echo patch >> node_modules/pad/index.js
		head -c 200000 /dev/urandom > large.bin; echo disk > disk.iso; echo years > ../thesis/draft.tex; mkdir dist; echo x > dist/app.js`)
	if _, err := project.TakeCheckpoint(dir, project.Checkpoint{}); err != nil {
		t.Fatal(err)
	}
	gittest.Shell(t, dir, "echo x > later.txt; echo more >> notes.txt")
	for command, lost := range map[string]string{
		"rm -rf data .env dist": "",
		"git checkout -- src":   "",
		"git stash clear":       "",
		"rm -rf .git":           "",
		"rm large.bin":          "",
		"rm disk.iso":           "disk.iso",
		"rm later.txt":          "later.txt",
		"rm notes.txt":          "",
		"git reset --hard":      "",
		"rm -rf ../thesis":      "outside",
	} {
		got := Check(t.Context(), effect.Bash, command, dir, dir)
		if (got.Decision == Block) != (lost != "") || !strings.Contains(got.Reason, lost) {
			t.Errorf("%s: got %v, %q", command, got.Decision, got.Reason)
		}
		if (len(got.Outdated) > 0) != (command == "rm notes.txt") {
			t.Errorf("%s wants new checkpoints of %q", command, got.Outdated)
		}
	}
	// On a disk with clones a large file is copied after all.
	copied := project.LastCheckpoint(dir).Holds(dir+"/large.bin", true)
	for _, command := range []string{"shred large.bin", "generate > large.bin", "cp notes.txt large.bin"} {
		if got := Check(t.Context(), effect.Bash, command, dir, dir); (got.Decision == Pass) != copied {
			t.Errorf("%s, of a file that is copied (%v): %q", command, copied, got.Reason)
		}
	}
	if got := Check(t.Context(), effect.Bash, "rm -rf data", dir); got.Decision != Block {
		t.Errorf("an earlier checkpoint counted: %q", got.Reason)
	}
}
