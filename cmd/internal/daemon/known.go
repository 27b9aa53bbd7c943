package daemon

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/journal"
)

// These notes in the user's state folder are hints, written as far as that is possible. No
// recovery of a project's own files depends on them.

func notePath(kind, dir string) string {
	sum := sha256.Sum256([]byte(dir))
	return filepath.Join(config.StateDir(), kind, hex.EncodeToString(sum[:12]))
}

func writeNote(path string, content []byte) {
	if os.MkdirAll(filepath.Dir(path), 0o700) == nil {
		_ = os.WriteFile(path, content, 0o600)
	}
}

func rememberProject(dir string) {
	if known, _ := os.ReadFile(notePath("projects", dir)); string(known) != dir {
		writeNote(notePath("projects", dir), []byte(dir))
	}
}

// Known returns the projects that this user has mounted and that are still there, in order.
func Known() []string {
	notes, _ := filepath.Glob(filepath.Join(config.StateDir(), "projects", "*"))
	var dirs []string
	for _, note := range notes {
		dir, err := os.ReadFile(note)
		if err == nil && journal.Exists(string(dir)) {
			dirs = append(dirs, string(dir))
		}
	}
	for _, mount := range proc.Mounts() {
		if mount.Keepfs() && mount.Root == "/" {
			if _, err := os.Stat(notePath("projects", mount.Dir)); err == nil {
				dirs = append(dirs, mount.Dir)
			}
		}
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// rememberRun notes a run over several folders. One that changes nothing in dir leaves no
// archive there to say where else it went.
func rememberRun(dir string, run journal.Run) {
	const enough = 20
	if len(run.Folders) < 2 {
		return
	}
	run.Command = "" // the archives have it, without its secrets
	runs := append(KnownRuns(dir), run)
	if content, err := json.Marshal(runs[max(len(runs)-enough, 0):]); err == nil {
		writeNote(notePath("runs", dir), content)
	}
}

// KnownRuns returns the latest runs that protected dir together with other folders, oldest first.
func KnownRuns(dir string) []journal.Run {
	var runs []journal.Run
	if content, err := os.ReadFile(notePath("runs", dir)); err == nil && json.Unmarshal(content, &runs) != nil {
		return nil
	}
	return runs
}
