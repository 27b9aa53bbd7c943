package project

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/journal"
)

// Each project has one folder of notes in the user's state folder, which follows it when it moves.
// They are hints, written as far as that is possible. No recovery of its own files depends on them.
const (
	openRunsNote = "open"     // a folder: see OpenRun
	runsNote     = "runs"     // see KnownRuns
	pausedNote   = "paused"   // see Paused
	prunedNote   = "pruned"   // see LossesPruned
	deletingNote = "deleting" // see noteDeleting
	tooManyNote  = "refused"  // see tooMany
	remountNote  = "mount"    // see Remount
	sizeNote     = "size"     // see NoteSize
)

func notesDir() string { return filepath.Join(config.StateDir(), "notes") }

func (r record) note(name string) string { return filepath.Join(notesDir(), r.name, name) }

// Note returns the path of one of the notes of the project dir. Its folder may not exist yet.
func Note(dir, name string) string {
	r, _ := look().recordOf(dir)
	return r.note(name)
}

func writeNote(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(content), 0o600)
}

// writeJSONNote is for notes that can be done without.
func writeJSONNote[T any](path string, value T) {
	if content, err := json.Marshal(value); err == nil {
		_ = writeNote(path, string(content))
	}
}

// readJSONNote returns the zero value for a note that is missing or damaged.
func readJSONNote[T any](path string) (value T) {
	if content, _ := os.ReadFile(path); json.Unmarshal(content, &value) != nil {
		return *new(T)
	}
	return value
}

// Paused returns when a mount of dir took over from checkpoints, if there has been none since.
func Paused(dir string) (time.Time, bool) {
	since := timeOf(Note(dir, pausedNote))
	return since, !since.IsZero()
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
	writeJSONNote(Note(dir, runsNote), runs[max(len(runs)-enough, 0):])
}

// KnownRuns returns the latest runs that protected dir together with other folders, oldest first.
func KnownRuns(dir string) []journal.Run { return readJSONNote[[]journal.Run](Note(dir, runsNote)) }

// Remount is a project that the user has mounted, and not unmounted since.
type Remount struct {
	Dir        string
	AllowOther bool
}

const allowOther = "allow-other"

// Remember notes that the project is to be mounted again, until ForgetRemount.
func (m Remount) Remember() (err error) {
	r, found := look().recordOf(m.Dir)
	if !found {
		err = writeNote(r.note(recordFile), r.String())
	}
	options := ""
	if m.AllowOther {
		options = allowOther
	}
	return errors.Join(err, writeNote(r.note(remountNote), options))
}

// ForgetRemount takes Remember back, and reports whether there was anything to take back.
func ForgetRemount(dir string) (forgot bool, err error) {
	s := look()
	own, _ := s.recordOf(dir)
	for _, r := range s.records() {
		if (r.name == own.name || r.dir == dir) && !isGone(r.note(remountNote)) {
			forgot, err = true, errors.Join(err, os.Remove(r.note(remountNote)))
		}
	}
	return forgot && err == nil, err
}

// Remounts returns the projects that are to be mounted, whether or not they are.
func Remounts() (mounts []Remount) {
	s := look()
	for _, r := range s.records() {
		if options, err := os.ReadFile(r.note(remountNote)); err == nil && !s.lacksDisk(r) {
			mounts = append(mounts, Remount{r.dir, strings.HasSuffix(string(options), allowOther)})
		}
	}
	return mounts
}

// adoptOldNotes takes over the notes of release 16c2523, which had a folder for each kind, with
// files that were named by a hash of the project's path.
func adoptOldNotes() {
	old := func(kind string) string { return filepath.Join(config.StateDir(), kind) }
	kinds := map[string]string{"projects": "", "calls": "", "mounts": remountNote, "paused": pausedNote, "runs": runsNote, "open": openRunsNote}
	if isGone(old("projects")) && isGone(old("mounts")) && isGone(old("runs")) || os.MkdirAll(notesDir(), 0o700) != nil {
		return
	}
	records := readRecords()
	for _, kind := range []string{"projects", "mounts"} {
		for _, name := range (thisMachine{}).names(old(kind)) {
			content, _ := os.ReadFile(filepath.Join(old(kind), name))
			dir, _, _ := strings.Cut(string(content), "\x00")
			if isOwn := func(r record) bool { return r.dir == dir }; filepath.IsAbs(dir) && !slices.ContainsFunc(records, isOwn) {
				r, _ := firstRecord(thisMachine{}, dir, isOwn)
				if writeNote(r.note(recordFile), r.String()) != nil {
					return
				}
				records = append(records, r)
			}
		}
	}
	for kind, note := range kinds {
		for _, r := range records {
			if note != "" && os.MkdirAll(r.note(""), 0o700) == nil {
				_ = os.Rename(filepath.Join(old(kind), fmt.Sprintf("%.12x", sha256.Sum256([]byte(r.dir)))), r.note(note)) // most have none
			}
		}
	}
	for kind := range kinds {
		_ = os.RemoveAll(old(kind)) // else the next command does
	}
}
