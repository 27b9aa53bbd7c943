package git

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/keepfs/keepfs/cmd/internal/git/gittest"
)

func TestSurvey(t *testing.T) {
	const clean = "git checkout -q .; git clean -qfdx; "
	for _, test := range []struct{ name, setup, want string }{
		{"working", "", "1 edited file, 1 untracked file, 3 ignored files (33 B)"},
		{"clean", clean, ""},
		{"staged", clean + "echo a > new; git add new", "1 edited file (2 B)"},
		{"history", clean + "git commit -qm x --allow-empty; for i in 1 2; do echo $i > src/main.js; git stash -q; done", "1 unpushed commit, 2 stash entries"},
		{"hidden edit", clean + "git update-index --skip-worktree src/*; echo a > src/main.js", "1 edited file (2 B)"},
		{"marked cache", clean + "mkdir target; echo a > target/CACHEDIR.TAG", ""},
		{"archive", clean + "mkdir _archive; echo 1 > _archive/FORMAT", ""},
		{"own archive", clean + "mkdir _archive; echo 1 > _archive/old", "1 untracked file (2 B)"},
		{"edit among rebuildables", clean + "mkdir node_modules; cd node_modules; echo a | tee a > b; git add -f a", "1 edited file (2 B)"},
		{"worktree", clean + "git worktree add -q tree; echo a > tree/.env", "1 ignored file (2 B)"},
		{"unborn", clean + "git init -q inner; echo a > inner/a", "1 untracked file (2 B)"},
		{"no repository", clean + "rm -rf .git .gitignore src", "1 untracked file (6 B)"},
	} {
		t.Run(test.name, func(t *testing.T) {
			dir := gittest.Project(t)
			gittest.Shell(t, dir, test.setup)
			if got, err := Survey(t.Context(), dir); err != nil || got.String() != test.want {
				t.Errorf("got %q, %v; want %q", got, err, test.want)
			}
		})
	}
}

func TestSurveyRunsNothingFromTheRepository(t *testing.T) {
	dir := gittest.Project(t)
	gittest.Shell(t, dir, `
		git config core.fsmonitor 'touch ../ran'; git config filter.x.clean 'touch ../ran; cat'; git config filter.x.required true
		echo '* filter=x' > .git/info/attributes; touch -t 200001010000 src/sheet.js; cp .git/index ../index`)
	got, err := Survey(t.Context(), dir)
	if want := []string{".env", "data/", "notes.txt", "src/"}; err != nil || !slices.Equal(got.Names, want) {
		t.Errorf("got %q, %v; want %q", got.Names, err, want)
	}
	if exists(filepath.Join(dir, "../ran")) {
		t.Error("a program that the repository configures was run")
	}
	gittest.Shell(t, dir, "cmp .git/index ../index")
}
