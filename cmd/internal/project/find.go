package project

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/run/toolstate"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// A project has one archive: in the project, or else in the data folder. There it holds a note
// of whose it is, by which a project is found that has been moved or removed.

const noteName = "project"

// archiveNote says which project an archive in the data folder belongs to.
type archiveNote struct {
	archive string
	project string
	id      string // see folderID
}

func archivesDir() string { return filepath.Join(config.DataDir(), "archives") }

func readArchiveNote(archive string) (archiveNote, bool) {
	if archive == "" {
		return archiveNote{}, false
	}
	content, _ := os.ReadFile(filepath.Join(archive, noteName))
	id, project, ok := strings.Cut(strings.TrimSuffix(string(content), "\n"), "\n")
	return archiveNote{archive, project, id}, ok
}

func archiveNotes() (notes []archiveNote) {
	archives, _ := os.ReadDir(archivesDir())
	for _, archive := range archives {
		if note, ok := readArchiveNote(filepath.Join(archivesDir(), archive.Name())); ok {
			notes = append(notes, note)
		}
	}
	return notes
}

// write puts n into its archive, which is open.
func (n archiveNote) write() error {
	path := filepath.Join(n.archive, noteName)
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o644)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "%s\n%s\n", n.id, n.project)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// firstPlace returns where dir's archive is, unless dir has been moved: the first folder named
// after it that is not another project's.
func firstPlace(dir string) (note archiveNote, taken bool) {
	const longest = 40
	name := strings.TrimLeft(filepath.Base(dir), `./\`)
	name = strings.ToValidUTF8(name[:min(len(name), longest)], "")
	for sum := sha256.Sum256([]byte(dir)); ; sum = sha256.Sum256(sum[:]) {
		note, taken = readArchiveNote(filepath.Join(archivesDir(), fmt.Sprintf("%s-%x", name, sum[:6])))
		if !taken || note.project == dir {
			return note, taken
		}
	}
}

func noteByPath(notes []archiveNote, dir string) int {
	return slices.IndexFunc(notes, func(n archiveNote) bool { return proc.Within(n.project, dir) && proc.Within(dir, n.project) })
}

func noteByID(notes []archiveNote, dir string) int {
	if len(notes) == 0 {
		return -1
	}
	id := folderID(dir)
	return slices.IndexFunc(notes, func(n archiveNote) bool { return id != "" && n.id == id && !n.isCopiedTo(dir) })
}

// isCopiedTo reports whether n's project is still in its place, and dir is another folder. A snapshot
// or an image of a disk has the ids of its original.
func (n archiveNote) isCopiedTo(dir string) bool {
	original, err := os.Lstat(n.project)
	other, otherErr := os.Lstat(dir)
	return err == nil && otherErr == nil && !os.SameFile(original, other) && folderID(n.project) == n.id
}

// archiveOutside returns the note of dir's archive in the data folder. If there is none, its
// archive is the place for one.
func archiveOutside(dir string) (note archiveNote, found bool) {
	place, found := firstPlace(dir)
	if found {
		return place, true
	}
	notes := archiveNotes()
	i := noteByPath(notes, dir)
	if i < 0 {
		i = noteByID(notes, dir)
	}
	if i < 0 {
		return place, false
	}
	return notes[i], true
}

// archiveIn returns the folder of the archive in dir, which is not mounted, or "".
func archiveIn(dir string) string {
	if !journal.Exists(dir) {
		return ""
	}
	if _, err := os.Lstat(filepath.Join(dir, "_archive.keepfs")); err == nil {
		return filepath.Join(dir, "_archive.keepfs")
	}
	return filepath.Join(dir, class.ArchiveName)
}

// archiveOf returns the folder of the archive of dir, which is not mounted, or "".
func archiveOf(dir string) string {
	if inside := archiveIn(dir); inside != "" {
		return inside
	}
	if note, found := archiveOutside(dir); found {
		return note.archive
	}
	return ""
}

// openWherever opens dir's archive. With outside, a new one is made in the data folder.
func openWherever(dir string, options journal.Options, outside bool) (*journal.Archive, error) {
	var note archiveNote
	if !journal.Exists(dir) {
		var found bool
		note, found = archiveOutside(dir)
		if found || outside {
			options.Outside = note.archive
		}
	}
	archive, err := journal.Open(dir, options)
	if err != nil {
		return nil, err
	}
	if options.Outside == "" {
		Remember(dir) // it may have been moved
		return archive, nil
	}
	now := archiveNote{note.archive, dir, folderID(dir)}
	if now.id == "" { // it may turn up elsewhere
		now.id = note.id
	}
	if now == note {
		return archive, nil
	}
	// An old note still leads here, so a full or read-only disk is no reason to refuse.
	if err := now.write(); err != nil && note.project == "" {
		return nil, errors.Join(err, archive.Close())
	}
	return archive, nil
}

// Find returns the nearest folder at or above start that is mounted or has an archive. It may be gone.
func Find(start string) (string, bool) {
	if mount, ok := proc.KeepfsMount(start); ok {
		return mount.Dir, true
	}
	if _, found := firstPlace(start); found || journal.Exists(start) {
		return start, true
	}
	notes := archiveNotes()
	for dir := start; ; dir = filepath.Dir(dir) {
		if journal.Exists(dir) || noteByPath(notes, dir) >= 0 || noteByID(notes, dir) >= 0 {
			// Agents keep worktrees among their own files, and each is a project.
			repo, inRepo := git.Find(start)
			return dir, !inRepo || proc.Within(dir, repo.Root) || !toolstate.Kept(dir)
		}
		if dir == filepath.Dir(dir) {
			return "", false
		}
	}
}

// GoneBelow returns the projects under dir whose folders are gone, in order.
func GoneBelow(dir string) (gone []string) {
	for _, note := range archiveNotes() {
		if _, mounted := proc.KeepfsMount(note.project); !mounted && proc.Within(note.project, dir) && isGone(note.whereNow()) {
			gone = append(gone, note.project)
		}
	}
	slices.Sort(gone)
	return gone
}

// whereNow returns n's project, which is not mounted, under its new name if it has been renamed.
// One that has gone to another folder is only found once a command is run in it.
func (n archiveNote) whereNow() string {
	if n.id == "" || !isGone(n.project) {
		return n.project
	}
	siblings, _ := os.ReadDir(filepath.Dir(n.project))
	for _, sibling := range siblings {
		dir := filepath.Join(filepath.Dir(n.project), sibling.Name())
		if !sibling.IsDir() {
			continue
		}
		// A folder that has taken the place of another project goes on with that one's archive.
		if _, mounted := MountOf(dir); !mounted && folderID(dir) == n.id && archiveOf(dir) == n.archive {
			return dir
		}
	}
	return n.project
}

// noteRemade makes the archive the new folder's, after a recovery has made that again.
func (c *Client) noteRemade() {
	note, found := readArchiveNote(c.local.archive.Outside())
	if id := folderID(c.Dir); found && id != "" && id != note.id {
		note.id = id
		_ = note.write() // the next Open tries again
	}
}

func isGone(dir string) bool {
	_, err := os.Lstat(dir)
	return errors.Is(err, os.ErrNotExist)
}

// ArchiveDir returns the archive's folder, or "" if that is hidden under the mount.
func (c *Client) ArchiveDir() string {
	switch {
	case c.Mounted():
		if note, found := archiveOutside(c.Dir); found {
			return note.archive
		}
		return ""
	case c.local.archive.Outside() != "":
		return c.local.archive.Outside()
	}
	return filepath.Join(c.Dir, c.local.archive.Name())
}
