package project

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/fs/checkpoint"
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

// Remember adds dir to Projects, for as long as it is mounted or has an archive.
func Remember(dir string) {
	if known, _ := os.ReadFile(notePath("projects", dir)); string(known) != dir {
		writeNote(notePath("projects", dir), []byte(dir))
	}
}

// Project is a project that keepfs knows of.
type Project struct {
	Dir        string
	Archive    string // its folder; "" if that is hidden under the mount
	Mounted    bool
	Gone       bool      // there is no such folder any more
	Checkpoint time.Time // the last one; zero without a private copy
	CopySize   int64
}

// Projects returns the projects that this user has protected and that still have an archive, in
// order. It takes no lock.
func Projects() []Project {
	mounted := map[string]bool{}
	for _, mount := range proc.Mounts() {
		mounted[mount.Dir] = mount.Keepfs() && mount.Root == "/"
	}
	archives := map[string]string{}
	for _, note := range archiveNotes() {
		if !mounted[note.project] {
			note.project = note.whereNow()
		}
		archives[note.project] = note.archive
	}
	dirs := slices.Collect(maps.Keys(archives))
	notes, _ := os.ReadDir(filepath.Join(config.StateDir(), "projects"))
	for _, note := range notes {
		if dir, err := os.ReadFile(filepath.Join(config.StateDir(), "projects", note.Name())); err == nil {
			dirs = append(dirs, string(dir))
		}
	}
	slices.Sort(dirs)
	var projects []Project
	for _, dir := range slices.Compact(dirs) {
		p := Project{Dir: dir, Archive: archives[dir], Mounted: mounted[dir]}
		if !p.Mounted { // a look into a silent mount would hang
			p.Archive, p.Gone = cmp.Or(archiveIn(dir), p.Archive), isGone(dir)
		}
		if !p.Mounted && p.Archive == "" {
			continue
		}
		if p.Archive != "" {
			summary, _ := checkpoint.Summarize(p.Archive)
			p.CopySize = summary.Bytes
			if !p.Mounted {
				p.Checkpoint = summary.Time
			}
		}
		projects = append(projects, p)
	}
	return projects
}

// Known returns the folders of Projects.
func Known() (dirs []string) {
	for _, project := range Projects() {
		dirs = append(dirs, project.Dir)
	}
	return dirs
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
