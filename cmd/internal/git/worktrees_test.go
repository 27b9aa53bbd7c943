//go:build linux

package git

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestRepositoryFolders(t *testing.T) {
	const linked = "git -C main worktree add -q ../tray; git -C main worktree add -q ../dice;"
	for name, test := range map[string]struct{ setup, project, want string }{
		"no repository":    {"mkdir plain", "plain", ""},
		"from the main":    {linked, "main", "dice main main/.git tray"},
		"from a sibling":   {linked, "tray", "dice main main/.git tray"},
		"deleted sibling":  {linked + "rm -r dice", "main", "main main/.git tray"},
		"copied":           {linked + "cp -a main copy", "copy", "copy copy/.git"},
		"part of the main": {linked + "mkdir main/app", "main/app", "dice main/.git tray"},
		"relative links": {
			linked + "echo 'gitdir: ../main/.git/worktrees/tray' > tray/.git; echo ../../../../tray/.git > main/.git/worktrees/tray/gitdir",
			"tray", "dice main main/.git tray",
		},
		"bare":             {"git clone -q --bare main bare.git; git -C bare.git worktree add -q ../tray", "tray", "bare.git tray"},
		"separate git dir": {"git clone -q --separate-git-dir store main work", "work", "store work"},
		"submodule": {
			"git clone -q main top; git -C top -c protocol.file.allow=always submodule -q add ../main lib",
			"top/lib", "top/.git/modules/lib top/lib",
		},
	} {
		t.Run(name, func(t *testing.T) {
			home, _ := filepath.EvalSymlinks(t.TempDir())
			t.Setenv("HOME", home)
			setup := exec.CommandContext(t.Context(), "sh", "-ec",
				"git init -q main; git -C main -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m a;"+test.setup)
			setup.Dir = home
			if output, err := setup.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, output)
			}
			repo, err := FindLayout(home + "/" + test.project)
			if err != nil {
				t.Fatal(err)
			}
			folders := slices.Sorted(slices.Values(repo.Folders(home + "/" + test.project)))
			if got := strings.ReplaceAll(strings.Join(folders, " "), home+"/", ""); got != test.want {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
