package config

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func scratchHome(t *testing.T) string {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	setBases(t, "")
	return home
}

func setBases(t *testing.T, dir string) {
	for _, variable := range []string{"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"} {
		t.Setenv(variable, dir)
	}
}

func folders() [3]string { return [3]string{UserFile(), DataDir(), StateDir()} }

func TestFixedFoldersHoldInAnyEnvironment(t *testing.T) {
	for _, chosen := range []string{"", t.TempDir()} {
		scratchHome(t)
		setBases(t, chosen)
		want, other := folders(), t.TempDir()
		err := FixFolders()
		setBases(t, other)
		if err = errors.Join(err, FixFolders()); err != nil || folders() != want {
			t.Errorf("they are %q (%v), not %q", folders(), err, want)
		}
		if err := ReleaseFolders(); err != nil || DataDir() != filepath.Join(other, "keepfs") {
			t.Errorf("once released, the data folder is %s (%v)", DataDir(), err)
		}
	}
}

func TestAnEditorsFoldersAreNotFixed(t *testing.T) {
	for _, own := range []string{"snap/code/170/.local/share", ".var/app/com.visualstudio.code/data"} {
		home := scratchHome(t)
		want := folders()
		setBases(t, filepath.Join(home, own))
		if err := FixFolders(); err != nil || folders() != want {
			t.Errorf("they are %q (%v), not %q", folders(), err, want)
		}
	}
}

func TestRootsDataFolderIsFoundUntilItHasMoved(t *testing.T) {
	usual, roots := filepath.Join(t.TempDir(), "keepfs"), filepath.Join(t.TempDir(), "keepfs")
	if got := chooseDataDir(usual, roots); got != roots {
		t.Errorf("a new one is %s", got)
	}
	if err := os.MkdirAll(filepath.Join(usual, "archives"), 0o700); err != nil {
		t.Fatal(err)
	}
	if got := chooseDataDir(usual, filepath.Join(roots, "no", "way")); got != usual {
		t.Errorf("one that could not move is looked for in %s", got)
	}
	chooseDataDir(usual, roots)
	if err := os.RemoveAll(usual); err != nil || !isThere(filepath.Join(chooseDataDir(usual, roots), "archives")) {
		t.Errorf("the archives went with the home folder (%v)", err)
	}
}

func TestArchivesThatEditorsHaveFilledAreGathered(t *testing.T) {
	home := scratchHome(t)
	for _, data := range []string{".local/share", "snap/code/current/.local/share", ".var/app/code/data"} {
		if err := os.MkdirAll(filepath.Join(home, data, "keepfs/archives/app-1/kept"), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	err := FixFolders()
	if found, _ := filepath.Glob(filepath.Join(DataDir(), "archives/*/kept")); err != nil || len(found) != 3 {
		t.Errorf("the data folder has %q (%v)", found, err)
	}
}
