package proc

import (
	"os"
	"path/filepath"
	"testing"
)

func TestBelow(t *testing.T) {
	dir := t.TempDir()
	for path, want := range map[string]string{dir: "", filepath.Join(dir, "src", "main.js"): "src/main.js"} {
		if got, ok := Below(dir, path); !ok || got != want {
			t.Errorf("%s is %q, not %q", path, got, want)
		}
	}
	if got, ok := Below(dir, dir+"2"); ok {
		t.Errorf("a folder beside the project is %q in it", got)
	}
}

func TestPhysicalResolvesWhatExists(t *testing.T) {
	dir := Physical(t.TempDir())
	if os.Symlink(".", filepath.Join(dir, "here")) != nil || os.Symlink("gone", filepath.Join(dir, "dangling")) != nil {
		t.Skip("this user cannot make symlinks")
	}
	for path, want := range map[string]string{"here/new/file": "new/file", "here/dangling/file": "gone/file"} {
		if got := Physical(filepath.Join(dir, path)); got != filepath.Join(dir, want) {
			t.Errorf("%s is %s, not %s", path, got, want)
		}
	}
}
