//go:build unix

package journal

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func TestAnArchiveIsWholeInOnePlaceWhereverItsMoveStops(t *testing.T) {
	for _, inGit := range []bool{false, true} {
		for _, stop := range []string{"move: prepare", "move: prepare, taken", "move: rename", "move: rename, taken", "never"} {
			t.Run(fmt.Sprint(inGit, " ", stop), func(t *testing.T) {
				p := newProject(t)
				to := filepath.Join(tempDir(t, ""), "archive")
				if inGit {
					p.must(os.Mkdir(p.path(".git"), 0o755))
				}
				p.lose("notes", "idea", 0)
				p.close()
				p.reopen(Options{})
				p.fault = func(label string) error {
					if label == stop {
						return errors.New("stopped")
					}
					return nil
				}
				err := p.MoveOut(to, "project", "whose")
				if p.Archive = nil; (err == nil) != (stop == "never") {
					t.Fatalf("the move returned %v", err)
				}
				if Exists(p.folder) { // the next command tries again
					archive, err := Open(p.folder, Options{})
					p.must(err)
					p.must(archive.MoveOut(to, "project", "whose"))
				}
				if note, _ := os.ReadFile(to + "/project"); string(note) != "whose" || Exists(p.folder) {
					t.Fatalf("it has not moved whole: its note is %q", note)
				}
				p.elsewhere = to
				p.reopen(Options{})
				if _, err := os.Lstat(p.path("_archive")); err == nil {
					t.Error("its old folder is left")
				}
				p.keeps("notes=idea")
				p.isSound()
			})
		}
	}
}
