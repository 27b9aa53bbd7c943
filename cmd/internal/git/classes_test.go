package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestClassesKnowWhatGitIgnoresAndTracks(t *testing.T) {
	dir := t.TempDir()
	for file, content := range map[string]string{
		".gitignore": "dist/\ndata/\nbuild/\nnode_modules/\n", "build/steps": "", "node_modules/pad/index.js": "",
	} {
		_ = os.MkdirAll(filepath.Dir(filepath.Join(dir, file)), 0o700) // then the write fails
		if err := os.WriteFile(filepath.Join(dir, file), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	git := func(args ...string) {
		if out, err := exec.Command("git", append([]string{"-C", dir}, args...)...).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v", out, err)
		}
	}
	git("init", "-q")
	before := Classes(dir).Stamp("dist")
	git("add", "-f", ".")
	classes := Classes(dir)
	for file, want := range map[string]string{
		"dist/app.js":               "dist",
		"target/app":                "",
		"data/target/labels":        "",
		"build/notes":               "",
		"node_modules/pad/index.js": "",
		"node_modules/pad/other.js": "node_modules",
	} {
		if got := classes.Generated(file, false); got != want {
			t.Errorf("%s is generated as %q, not %q", file, got, want)
		}
	}
	if classes.Stamp("dist") == before {
		t.Error("the stamp has not changed with the index")
	}
}
