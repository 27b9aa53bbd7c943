package cli

import (
	"path/filepath"
	"testing"
)

func TestRespell(t *testing.T) {
	recorded := []string{"Data/Saves/one.txt", "cafe\u0301/menu", "notes.txt"}
	for typed, want := range map[string]string{
		"data": "Data", "DATA/saves/One.TXT": "Data/Saves/one.txt", "Caf\u00e9": "cafe\u0301", "dat": "", "notes.txt/x": "",
	} {
		if got, found := respell(typed, recorded); found != (want != "") || found && got != want {
			t.Errorf("%q is spelled %q (%t), not %q", typed, got, found, want)
		}
	}
}

func TestPathsAreRelativeWithSlashes(t *testing.T) {
	dir := t.TempDir()
	for path, want := range map[string]string{dir: "", filepath.Join(dir, "src", "main.js"): "src/main.js"} {
		if got, ok := relativeTo(dir, path); !ok || got != want {
			t.Errorf("%s is %q, not %q", path, got, want)
		}
	}
	if got, ok := relativeTo(dir, dir+"2"); ok {
		t.Errorf("a folder beside the project is %q in it", got)
	}
}
