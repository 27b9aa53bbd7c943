package git

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/keepfs/keepfs/cmd/internal/git/gittest"
	"github.com/keepfs/keepfs/cmd/internal/proc"
)

func TestSurvey(t *testing.T) {
	const clean = "git checkout -q .; git clean -qfdx; "
	// The filter stands in for Git LFS's, and gives the pointer to "a\n".
	const lfs = `git config filter.lfs.clean 'cat >/dev/null; echo oid sha256:87428fc522803d31065e7bce3cf03fe475096631e5e07bbd7a0fde60c4cf25c7'
		echo 'big filter=lfs' > .gitattributes; echo a > big; git add .; git commit -qm x; git push -q; `
	for _, test := range []struct{ name, setup, want string }{
		{"working", "", "1 edited file, 1 untracked file, 3 ignored files (33 B)"},
		{"clean", clean, ""},
		{"staged", clean + "echo a > new; git add new", "1 edited file (2 B)"},
		{"history", clean + "git commit -qm x --allow-empty; for i in 1 2; do echo $i > src/main.js; git stash -q; done", "1 unpushed commit, 2 stash entries"},
		{"hidden edit", clean + "git update-index --skip-worktree src/*; echo a > src/main.js", "1 edited file (2 B)"},
		{"marked cache", clean + "mkdir target; echo a > target/CACHEDIR.TAG", ""},
		{"archive", clean + "mkdir _archive; echo 1 > _archive/FORMAT", ""},
		{"hidden archive", clean + "mkdir -p _archive/.git; echo 1 > _archive/.git/FORMAT", ""},
		{"own archive", clean + "mkdir _archive; echo 1 > _archive/old", "1 untracked file (2 B)"},
		{"edit among generated files", clean + "mkdir node_modules; cd node_modules; echo a | tee a > b; git add -f a", "1 edited file (2 B)"},
		{"worktree", clean + "git worktree add -q tree; echo a > tree/.env", "1 ignored file (2 B)"},
		{"ignored build", clean + "mkdir dist; echo a > dist/a", ""},
		{"build that is not ignored", clean + "mkdir build; echo a > build/a", "1 untracked file (2 B)"},
		{"build in ignored data", clean + "mkdir -p data/build; echo a > data/build/a", "1 ignored file (2 B)"},
		{"bare repository", clean + "git clone -q --bare . store; git -C store worktree add -q tree -b next; echo a > store/tree/b", "1 untracked file (2 B), 1 unpushed commit"},
		{"tracked bare repository", clean + "git clone -q --bare . store; git add store; git commit -qm x; git push -q", ""},
		{"touched LFS file", clean + lfs + "touch -t 200001010000 big", ""},
		{"edited LFS file", clean + lfs + "echo b > big", "1 edited file (2 B)"},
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
	if proc.Exists(filepath.Join(dir, "../ran")) {
		t.Error("a program that the repository configures was run")
	}
	gittest.Shell(t, dir, "cmp .git/index ../index")
}
