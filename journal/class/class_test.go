package class

import (
	"slices"
	"strings"
	"testing"
)

func treeWith(files ...string) *Tree {
	return &Tree{
		Has:     func(path string) bool { return slices.Contains(files, path) },
		Ignored: func(folder string) bool { return !strings.HasPrefix(folder, "src/") },
	}
}

func repository(dir string) []string {
	return []string{join(dir, "HEAD"), join(dir, "objects"), join(dir, "refs")}
}

func TestGitsLayoutsByName(t *testing.T) {
	for path, want := range map[string]Git{
		"objects/chair":                                   {},
		"Cargo.lock":                                      {},
		"store.git/HEAD":                                  {},
		".git":                                            {Other, ".git", ""},
		".git/config":                                     {Other, ".git", "config"},
		".git/objects/ab/cdef":                            {Object, ".git", "objects/ab/cdef"},
		"vendor/lib/.git/lfs/objects/ab":                  {Object, "vendor/lib/.git", "lfs/objects/ab"},
		".git/index":                                      {State, ".git", "index"},
		".git/rebase-merge/todo":                          {State, ".git", "rebase-merge/todo"},
		".git/refs/heads/main.lock":                       {Lock, ".git", "refs/heads/main.lock"},
		".git/refs/heads/objects/index":                   {Ref, ".git", "refs/heads/objects/index"},
		".git/reftable/tables.list":                       {Ref, ".git", "reftable/tables.list"},
		".git/logs/refs/stash":                            {Reflog, ".git", "logs/refs/stash"},
		".git/worktrees/tray/HEAD":                        {Head, ".git", "HEAD"},
		".git/worktrees/tray/logs/HEAD":                   {Reflog, ".git", "logs/HEAD"},
		".git/worktrees/tray/modules/lib/objects/ab":      {Object, ".git/worktrees/tray/modules/lib", "objects/ab"},
		".git/modules/lib/refs/heads/objects/new":         {Ref, ".git/modules/lib", "refs/heads/objects/new"},
		".git/modules/src/hooks/objects/pack/p.pack":      {Object, ".git/modules/src/hooks", "objects/pack/p.pack"},
		".git/modules/lib/modules/deep/inner/packed-refs": {Ref, ".git/modules/lib/modules/deep/inner", "packed-refs"},
	} {
		if got := new(Tree).Git(path); got != want {
			t.Errorf("%s is %+v, not %+v", path, got, want)
		}
	}
}

func TestGitsLayoutsByContent(t *testing.T) {
	tree := treeWith(slices.Concat(repository("store.git"), repository(".git/modules/app/logs"), []string{"notes/HEAD"})...)
	for path, want := range map[string]Git{
		"store.git/refs/heads/main":          {Ref, "store.git", "refs/heads/main"},
		"store.git/worktrees/main/index":     {State, "store.git", "index"},
		"store.git/main/objects/chair":       {},
		"notes/refs/paper.bib":               {},
		".git/modules/app/logs/objects/ab/c": {Object, ".git/modules/app/logs", "objects/ab/c"},
	} {
		if got := tree.Git(path); got != want {
			t.Errorf("%s is %+v, not %+v", path, got, want)
		}
	}
	if got := treeWith(repository("")...).Git("packed-refs"); got.Part != Ref || got.Objects() != "objects" {
		t.Errorf("in a project that is a bare repository, packed-refs is %+v", got)
	}
}

func TestGeneratedFolders(t *testing.T) {
	tree := treeWith("out/CACHEDIR.TAG", ".venv/pyvenv.cfg", "tools/pyvenv.cfg")
	for path, want := range map[string]string{
		"app/node_modules/pad/dist/index.js": "app/node_modules",
		"out/obj":                            "out",
		".venv/bin/python":                   ".venv",
		"tools/mine.py":                      "",
		"dist/app.js":                        "dist",
		"src/build/steps.js":                 "",
		"build":                              "",
		"data/map.bin":                       "",
		".git/refs/heads/build/fix":          "",
	} {
		if got := tree.Generated(path, false); got != want {
			t.Errorf("%s is generated as %q, not %q", path, got, want)
		}
	}
	if tree.Generated("build", true) != "build" || new(Tree).Generated("dist/app.js", false) != "" {
		t.Error("a build folder is generated if, and only if, git is known to ignore it")
	}
}

func TestNoise(t *testing.T) {
	for path, want := range map[string]bool{
		"src/.main.js.swp": true, "notes~": true, "#notes#": true, ".#notes": true, ".~lock.sheet.ods#": true,
		".git/index.lock": true, ".git/ORIG_HEAD": true,
		"library.swo": false, "#": false, "~": false, "Cargo.lock": false, ".git/refs/stash": false, "": false,
	} {
		if got := new(Tree).Noise(path); got != want {
			t.Errorf("%q is noise: %t", path, got)
		}
	}
	if got := SwapFor("app/.env.swp"); !slices.Equal(got, []string{"app/.env", "app/env"}) {
		t.Errorf("the swap file is for %q", got)
	}
}
