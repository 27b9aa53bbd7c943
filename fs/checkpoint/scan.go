package checkpoint

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// scanner makes the tree of today's project. It opens folders, but no file.
type scanner struct {
	*Options
	archive  *journal.Archive
	placed   []string        // the files that recoveries have put back since the last checkpoint
	damaged  bool            // the old tree lacks nodes
	newRules bool            // the settings leave out other paths than they did
	entered  map[string]bool // unless it is nil, other folders are taken to be as they were, if their names are
	helpers  chan struct{}
	seen     atomic.Int64

	mu      sync.Mutex // guards the rest
	classes *class.Tree
	sample  []string // see TooManyError
	unseen  []Exposure
}

// scan returns today's tree, which is m.root itself if nothing has changed, and the paths that could
// not be looked at.
func scan(archive *journal.Archive, m *manifest, options *Options, since []journal.Entry) (*node, []Exposure, error) {
	old := m.root
	root := journal.Location{Dir: archive.Root()}
	if root.Dir < 0 {
		if old.inode == 0 {
			return old, nil, nil
		}
		gone := *old
		gone.children, gone.inode = nil, 0
		return &gone, nil, nil
	}
	s := &scanner{Options: options, archive: archive, placed: placedBy(since), damaged: m.damaged, newRules: m.rules != options.rules()}
	if options.FollowUp {
		s.entered = foldersAbove(since)
	}
	// Far more than there are cores, since those that wait for their subfolders keep their place.
	s.helpers = make(chan struct{}, min(8*runtime.GOMAXPROCS(0), 32))
	s.classes = cmp.Or(options.Classes, &class.Tree{})
	s.classes.Has = s.has
	info, err := root.Info()
	if err != nil {
		return nil, nil, err
	}
	var now *node
	if only := options.Only; only != nil {
		now = s.lead(".", &info, old, choiceOf(chosenIn(old), only.Add, only.New, touchedBy(since)))
	} else {
		now = s.folder(root, ".", &info, old, ordinary)
	}
	switch {
	case s.overLimit():
		return nil, nil, &TooManyError{s.sample}
	case now.state == unreadable:
		return nil, nil, fmt.Errorf("list the project's folder: %w", syscall.EACCES)
	}
	return now, s.unseen, nil
}

func isGone(err error) bool {
	return errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP)
}

func (s *scanner) overLimit() bool { return s.MaxFiles > 0 && s.seen.Load() > int64(s.MaxFiles) }

func (s *scanner) has(path string) bool {
	_, err := journal.InfoAt(s.archive.Root(), path)
	return err == nil
}

// folder returns the node for the folder at at, or nil if it has just gone. was may be nil.
func (s *scanner) folder(at journal.Location, path string, info *journal.Info, was *node, role role) *node {
	l := s.newListing(path, info, was)
	if l.sameNames && was.role == role && !s.newRules && s.mayPassOver(was) {
		s.seen.Add(int64(len(l.old)))
		return was
	}
	l.role = role
	l.fill(at)
	return l.finish()
}

// mayPassOver reports whether a folder that has the same names needs no look inside.
func (s *scanner) mayPassOver(folder *node) bool {
	if s.entered != nil && !s.entered[folder.path] {
		return true
	}
	// A write to a linked file cannot be taken back, so only the loss of its name is worth seeing.
	return !slices.ContainsFunc(folder.children, func(n *node) bool { return n.state != object })
}

// datesFolders reports whether the disk can be trusted to change a folder's times with its names.
// FAT cannot, and Windows is slow to, also under WSL and over a network. None of them counts nanoseconds.
func datesFolders(info *journal.Info) bool { return info.Ctime.Nanosecond()%100 != 0 }

func (s *scanner) keepfsOwns(name string) bool {
	return s.archive.Reserves(name) || strings.HasPrefix(name, ".keepfs-stage-")
}

// isExcluded reports whether the settings leave path out, or it is the archive of a project within
// this one. The last answer holds until the settings change.
func (s *scanner) isExcluded(path string, info *journal.Info, was *node) bool {
	known := was != nil && was.kind() == info.Mode&typeMask
	switch {
	case known && !s.newRules:
		return was.state == excluded
	case s.excludes(path, info.IsDir()):
		return true
	}
	name := path[strings.LastIndexByte(path, '/')+1:]
	return info.IsDir() && class.Archive(name, func(file string) bool { return s.has(path + "/" + file) })
}

// verdict is what a folder is.
type verdict struct {
	maker   class.Maker
	stamp   int64    // of git's answers, and never zero, if it is generated
	tracked []string // in it, unless the last checkpoint knew that already
}

// judge says whether a folder is generated. One that has been held as a person's stays so.
func (s *scanner) judge(folder string, was *node) (v verdict) {
	known := was != nil && was.isDir() && was.state != excluded && !was.neverListed()
	if known && was.role != output && !was.incomplete() {
		return v
	}
	if v.maker = s.makerOf(folder); v.maker == class.Person {
		return v
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	v.stamp = 1
	if s.classes.Stamp != nil {
		v.stamp += int64(s.classes.Stamp(folder))
	}
	switch {
	case known && was.role == output && was.ctime == v.stamp: // asking git takes as long as the scan
	case v.maker == class.Build:
		v.maker = s.classes.Maker(folder)
	case s.classes.Tracked != nil:
		v.tracked = s.classes.Tracked(folder)
	}
	return v
}

// makerOf says what has made folder, supposing that git ignores it.
func (s *scanner) makerOf(folder string) class.Maker {
	return (&class.Tree{Has: s.has, Ignored: func(string) bool { return true }}).Maker(folder)
}

func (s *scanner) excludes(path string, isDir bool) bool {
	if isDir {
		path += "/"
	}
	return slices.ContainsFunc(s.Exclude, func(pattern string) bool { return journal.Matches(pattern, path) })
}

// exclude returns a node without times.
func exclude(path string, mode uint32, was *node) *node {
	if was != nil && was.state == excluded && was.kind() == mode&typeMask {
		return was
	}
	return &node{path: path, mode: mode, state: excluded}
}

func describe(at journal.Location, path string, info *journal.Info) *node {
	n := &node{path: path}
	n.setInfo(info)
	if n.isRegular() {
		n.state = pending
		if info.InCloud {
			n.state = inCloud
		}
	}
	var xattrs []journal.Xattr
	if n.isRegular() || n.isDir() {
		xattrs = at.Xattrs()
	}
	if info.Target != "" || len(xattrs) > 0 {
		n.rare = &rare{info.Target, xattrs}
	}
	return n
}
