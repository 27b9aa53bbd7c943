package project

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/session"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// machine is what finding a project asks of the disks.
type machine interface {
	// folderID returns what dir keeps when it is moved and no other folder has: its inode, a space,
	// and its birth. It is "" if the folder is missing, or the disk cannot tell.
	folderID(dir string) string
	exists(path string) bool
	names(dir string) []string
	sameFolder(one, other string) bool
	isWorkTree(dir string) bool
	// archiveIn returns the folder of the archive in dir, or "".
	archiveIn(dir string) string

	record(name string) (record, bool)
	// lastOpened returns when a command last opened the project in its folder.
	lastOpened(record) time.Time
	// atWork reports whether a run is under way in the project, or a tool call of m's session.
	atWork(r record, m session.Moment) bool
	// leftNoTrace reports whether r's folder is gone, although nothing has been removed from the
	// nearest folder above it since its archive was made.
	leftNoTrace(r record) bool
}

// survey is one look at the machine. It takes no lock, and touches no project but the one asked about.
type survey struct {
	machine
	home    string
	mounts  proc.Table
	records func() []record
	moment  session.Moment // of the hook that is opening a project, if one is
}

func look() *survey {
	adoptOldNotes()
	s := &survey{machine: thisMachine{}, mounts: proc.Mounts(), records: sync.OnceValue(readRecords)}
	if home, err := os.UserHomeDir(); err == nil {
		s.home = proc.Physical(home)
	}
	return s
}

type thisMachine struct{}

func (thisMachine) folderID(dir string) string        { return folderID(dir) }
func (thisMachine) exists(path string) bool           { return !isGone(path) }
func (thisMachine) isWorkTree(dir string) bool        { return git.IsWorkTree(dir) }
func (thisMachine) record(name string) (record, bool) { return readRecord(name) }

func (thisMachine) names(dir string) (names []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func (thisMachine) sameFolder(one, other string) bool {
	oneInfo, _ := os.Lstat(one)
	otherInfo, _ := os.Lstat(other)
	return os.SameFile(oneInfo, otherInfo)
}

func (thisMachine) archiveIn(dir string) string {
	if !journal.Exists(dir) {
		return ""
	}
	if fallback := filepath.Join(dir, class.ArchiveFallbackName); !isGone(fallback) {
		return fallback
	}
	return filepath.Join(dir, class.ArchiveName)
}

func (thisMachine) lastOpened(r record) time.Time { return timeOf(r.note(recordFile)) }

func (m thisMachine) atWork(r record, moment session.Moment) bool {
	_, killed := openRun(r)
	return session.AtWorkIn(r.dir, moment) || len(m.names(r.note(openRunsNote))) > len(killed)
}

func (thisMachine) leftNoTrace(r record) bool {
	above := r.dir
	for isGone(above) && above != filepath.Dir(above) {
		above = filepath.Dir(above)
	}
	_, birth, _ := strings.Cut(folderID(r.archive()), " ")
	made, err := time.ParseDuration(birth + "s")
	return err == nil && above != r.dir && timeOf(above).Before(time.Unix(0, 0).Add(made))
}

// timeOf returns the mtime of a file, which is zero if there is none.
func timeOf(file string) time.Time {
	info, err := os.Stat(file)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

func isGone(path string) bool {
	_, err := os.Lstat(path)
	return os.IsNotExist(err)
}
