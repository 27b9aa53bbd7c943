package project

import (
	"os"
	"path/filepath"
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
	// atWork reports whether a tool call or a run is under way in the project.
	atWork(record) bool
}

// survey is one look at the machine. It takes no lock, and touches no project but the one asked about.
type survey struct {
	machine
	home    string
	mounts  []proc.Mount
	records func() []record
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

func (m thisMachine) atWork(r record) bool {
	return len(session.RunningIn(r.dir)) > 0 || len(m.names(r.note(openRunsNote))) > 0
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
