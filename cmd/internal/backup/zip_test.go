package backup

import (
	"archive/zip"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keepfs/keepfs/cmd/internal/git/gittest"
)

// backUp returns the zip's entries, after calling between once it is planned.
func backUp(t *testing.T, dir string, between func()) (*Plan, map[string]string) {
	t.Helper()
	plan, err := NewPlan(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	between()
	path := filepath.Join(t.TempDir(), "backup.zip")
	if err := plan.Write(t.Context(), path); err != nil {
		t.Fatal(err)
	}
	archive, err := zip.OpenReader(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = archive.Close() }()
	entries := map[string]string{}
	for _, entry := range archive.File {
		content, err := fs.ReadFile(archive, entry.Name)
		if err != nil {
			t.Fatal(err)
		}
		entries[entry.Name] = string(content)
	}
	return plan, entries
}

func TestHoldsWhatGitLacks(t *testing.T) {
	dir := gittest.Project(t)
	gittest.Shell(t, dir, "ln -s /etc link; mkfifo pipe; mkdir _archive; echo 1 > _archive/FORMAT")
	plan, got := backUp(t, dir, func() { gittest.Shell(t, dir, "rm notes.txt") })
	want := map[string]string{
		".env": "TOKEN=1\n", "data/hero.json": "hero\n", "data/snapshots/day 1.txt": "lore\n", "link": "/etc", "src/main.js": "main\nmore\n",
	}
	if !maps.Equal(got, want) || len(plan.Missed) != 1 {
		t.Errorf("got %q, missing %v", got, plan.Missed)
	}
}

func TestBundleGivesBackCommitsAndEveryStash(t *testing.T) {
	for name, start := range map[string]string{"with a remote": "git clone -q remote.git copy", "without": "git init -q copy"} {
		t.Run(name, func(t *testing.T) {
			dir := gittest.Project(t)
			if name == "without" {
				gittest.Shell(t, dir, "git remote remove origin")
			}
			gittest.Shell(t, dir, "git commit -qam second; git tag -am v1 v1; for i in old new; do echo $i > src/main.js; git stash -q; done")
			_, entries := backUp(t, dir, func() {})
			home := filepath.Dir(dir)
			if err := os.WriteFile(filepath.Join(home, "bundle"), []byte(entries[".keepfs-backup/unpushed.bundle"]), 0o600); err != nil {
				t.Fatal(err)
			}
			got := gittest.Shell(t, home, start+`; cd copy; git fetch -q ../bundle 'refs/*:refs/backup/*'
				for ref in heads/main stashes/0 stashes/1; do git show refs/backup/$ref:src/main.js; done`)
			if want := "main\nmore\nnew\nold\n"; got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
}

func TestBundlesOfEveryLayoutCanBeCloned(t *testing.T) {
	const commit = "; echo work > lib/a; git -C lib add a; git -C lib commit -qm a"
	const submodule = "git -c protocol.file.allow=always submodule -q add ../remote.git lib" + commit
	for name, test := range map[string]struct{ setup, bundle string }{
		"SHA-256":                           {"git init -q --object-format=sha256 lib" + commit, "lib"},
		"separate git folder":               {"git init -q --separate-git-dir store lib" + commit, "lib"},
		"bare":                              {"git init -q lib" + commit + "; git clone -q --bare lib store.git; rm -rf lib", "store.git"},
		"bare, with worktrees beside it":    {"git init -q lib" + commit + "; git clone -q --bare lib w/.bare; rm -rf lib; echo 'gitdir: .bare' > w/.git; git -C w worktree add -q t", "w"},
		"submodule":                         {submodule + "; git -C lib remote remove origin", "lib"},
		"submodule that is not checked out": {submodule + "; git -C lib remote remove origin; rm -rf lib", "git/modules/lib"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := gittest.Project(t)
			gittest.Shell(t, dir, test.setup)
			plan, entries := backUp(t, dir, func() {})
			if len(plan.bundles) != 1 || len(plan.Missed) > 0 {
				t.Fatalf("got %q, missing %v", plan.Names(), plan.Missed)
			}
			home := filepath.Dir(dir)
			if err := os.WriteFile(filepath.Join(home, "bundle"), []byte(entries[".keepfs-backup/"+test.bundle+"/unpushed.bundle"]), 0o600); err != nil {
				t.Fatal(err)
			}
			if got := gittest.Shell(t, home, "git clone -q bundle copy; cat copy/a"); got != "work\n" {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestBundlesACommitThatOnlyATagHolds(t *testing.T) {
	dir := gittest.Project(t)
	gittest.Shell(t, dir, "git checkout -q --detach; git commit -qam second; git tag v1; git checkout -q main")
	if _, entries := backUp(t, dir, func() {}); !strings.Contains(entries[".keepfs-backup/unpushed.bundle"], "refs/tags/v1") {
		t.Error("the tag is in no bundle")
	}
}

func TestAnEarlierBundleDoesNotShadowTheNewOne(t *testing.T) {
	dir := gittest.Project(t)
	gittest.Shell(t, dir, "git commit -qam second; mkdir .keepfs-backup; echo old > .keepfs-backup/unpushed.bundle")
	plan, entries := backUp(t, dir, func() {})
	if len(entries) != len(plan.Names()) || entries[".keepfs-backup/unpushed.bundle"] == "old\n" {
		t.Errorf("got %q", plan.Names())
	}
}

func TestHoldsUnpushedLargeFiles(t *testing.T) {
	dir := gittest.Project(t)
	gittest.Shell(t, dir, `echo '*.bin filter=lfs' > .gitattributes; echo a > pushed.bin; git add .; git commit -qm a; git push -q
		for name in one two; do echo $name > $name.bin; git add .; git commit -qm $name; done`)
	_, entries := backUp(t, dir, func() {})
	if entries["one.bin"] != "one\n" || entries["two.bin"] != "two\n" || entries["pushed.bin"] != "" {
		t.Errorf("got %q", entries)
	}
}
