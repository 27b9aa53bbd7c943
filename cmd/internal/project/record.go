package project

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/config"
)

// recordFile holds a record, among the project's notes. An archive in the data folder has a copy,
// and that one counts: no recovery depends on the state folder.
const recordFile = "project"

// record says which folder a project is.
type record struct {
	// name is that of its notes' folder, and of its archive in the data folder. It never changes.
	name     string
	archived bool // it has such an archive

	dir    string // where it was last seen
	id     string // see machine.folderID
	disk   string // where its disk was mounted
	diskID string // see survey.diskID
	git    string // its repository's git folder, if it is a linked worktree
	dataID string // the data folder's id, which a copy of the whole home folder changes along with id
	was    string // the path of the project that has retired this archive
}

func archivesDir() string { return filepath.Join(config.DataDir(), "archives") }

func (r record) archive() string { return filepath.Join(archivesDir(), r.name) }

// settled reports whether the archive in the data folder is the project's, even if its folder has one too.
// That came later, as out of an old tarball, and is just a folder. Earlier releases, which noted no disk,
// went on with the one in the project.
func (r record) settled() bool { return r.archived && r.disk != "" }

func (r record) String() string {
	return fmt.Sprintf("%s\t%q\t%q\t%q\t%q\t%q\n%s\n", r.id, r.disk, r.git, r.dataID, r.diskID, r.was, r.dir)
}

func parseRecord(content string) (r record, ok bool) {
	head, dir, ok := strings.Cut(strings.TrimSuffix(content, "\n"), "\n")
	fields := strings.Split(head, "\t") // an earlier release wrote only the first
	r.id, r.dir = fields[0], dir
	for i, field := range []*string{&r.disk, &r.git, &r.dataID, &r.diskID, &r.was} {
		if i+1 < len(fields) {
			*field, _ = strconv.Unquote(fields[i+1])
		}
	}
	return r, ok && filepath.IsAbs(dir)
}

func readRecord(name string) (record, bool) {
	for _, folder := range []string{archivesDir(), notesDir()} {
		content, _ := os.ReadFile(filepath.Join(folder, name, recordFile))
		if r, ok := parseRecord(string(content)); ok {
			r.name, r.archived = name, folder == archivesDir()
			return r, true
		}
	}
	return record{name: name}, false
}

func readRecords() (records []record) {
	names := slices.Concat(thisMachine{}.names(archivesDir()), thisMachine{}.names(notesDir()))
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if r, ok := readRecord(name); ok {
			records = append(records, r)
		}
	}
	return records
}

// firstRecord tries the names that a project which began at dir may have, in order. It returns
// the first record that fits, or else a new one with the first free name.
func firstRecord(m machine, dir string, fits func(record) bool) (record, bool) {
	const longest = 40
	base := strings.TrimLeft(filepath.Base(dir), `./\`)
	if IsOutside(dir) {
		base = "outside"
	}
	base = strings.ToValidUTF8(base[:min(len(base), longest)], "")
	for sum := sha256.Sum256([]byte(dir)); ; sum = sha256.Sum256(sum[:]) {
		name := fmt.Sprintf("%s-%x", base, sum[:6])
		if r, taken := m.record(name); !taken {
			return record{name: name, dir: dir}, false
		} else if fits(r) {
			return r, true
		}
	}
}
