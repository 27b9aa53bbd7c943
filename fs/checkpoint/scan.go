package checkpoint

import (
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
	old      *node
	damaged  bool // the old tree lacks nodes
	newRules bool // the settings leave out other paths than they did
	helpers  chan struct{}
	seen     atomic.Int64

	mu      sync.Mutex // guards the rest
	classes class.Tree
	stamps  map[string]int64 // by folder that git was asked about
	unseen  []Exposure
}

// scan returns today's tree, which is m.root itself if nothing has changed, and the paths that could
// not be looked at.
func scan(archive *journal.Archive, m *manifest, options *Options) (*node, []Exposure, error) {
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
	s := &scanner{Options: options, archive: archive, old: old, damaged: m.damaged, newRules: m.rules != options.rules(), stamps: map[string]int64{}}
	// Some more than there are cores, since those that wait for their subfolders keep their place.
	s.helpers = make(chan struct{}, min(2*runtime.GOMAXPROCS(0), 16))
	s.classes = class.Tree{Ignored: s.ignored, Has: func(path string) bool {
		_, err := journal.InfoAt(root.Dir, path)
		return err == nil
	}}
	info, err := root.Info()
	if err != nil {
		return nil, nil, err
	}
	now := s.folder(root, ".", &info, old)
	switch {
	case s.overLimit():
		return nil, nil, fmt.Errorf("%w: it has over %d files and folders", ErrTooMany, s.MaxFiles)
	case now.state == unreadable:
		return nil, nil, fmt.Errorf("list the project's folder: %w", syscall.EACCES)
	}
	return now, s.unseen, nil
}

func isGone(err error) bool {
	return errors.Is(err, syscall.ENOENT) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.ELOOP)
}

func (s *scanner) overLimit() bool { return s.MaxFiles > 0 && s.seen.Load() > int64(s.MaxFiles) }

// folder returns the node for the folder at at, or nil if it has just gone. was may be nil.
func (s *scanner) folder(at journal.Location, path string, info *journal.Info, was *node) *node {
	var old []*node
	if was != nil && was.isDir() {
		old = was.children
	}
	sameNames := was != nil && was.state == listed && !was.racy && was.matches(info) && !s.damaged && datesFolders(info)
	// A write to a linked file cannot be taken back, so only the loss of its name is worth seeing.
	if sameNames && !slices.ContainsFunc(old, func(n *node) bool { return n.state != object }) && !s.newRules {
		s.seen.Add(int64(len(old)))
		return was
	}
	racy := isRecent(info.Ctime.UnixNano())
	l := listing{scanner: s, dir: path, old: old}
	err := l.fill(at, sameNames)
	state := listed
	if isGone(err) && path != "." {
		return nil
	} else if err != nil {
		l.children, state = old, unreadable
	}
	// Its own times alone are not worth a new manifest: every git status changes those of .git.
	n := was
	if was == nil || was.mode != info.Mode || was.inode != info.Inode || was.state != state || !slices.Equal(old, l.children) {
		n = describe(at, path, info)
		n.children, n.state = l.children, state
	}
	n.setInfo(info)
	n.racy = racy || l.incomplete.Load()
	return n
}

// datesFolders reports whether the disk can be trusted to change a folder's times with its names.
// FAT cannot, and Windows is slow to, also under WSL and over a network. None of them counts nanoseconds.
func datesFolders(info *journal.Info) bool { return info.Ctime.Nanosecond()%100 != 0 }

// listing finds the children of one folder.
type listing struct {
	*scanner
	dir        string
	old        []*node
	children   []*node
	subfolders sync.WaitGroup
	incomplete atomic.Bool
}

// fill looks into the folder at at. With sameNames, it has the names that it had.
func (l *listing) fill(at journal.Location, sameNames bool) (err error) {
	if at.Name != "" {
		at, err = journal.Locate(at.Dir, at.Name+"/")
		if err != nil {
			return err
		}
		defer at.Close()
	}
	var names []string
	count := len(l.old)
	if !sameNames {
		names, err = at.Names()
		slices.Sort(names)
		count = len(names)
	}
	l.seen.Add(int64(count))
	if err != nil || l.overLimit() {
		return err
	}
	l.children = make([]*node, count)
	old := l.old
	for i := range count {
		var was *node
		if sameNames {
			was, at.Name = old[i], old[i].name()
		} else {
			at.Name = names[i]
			for len(old) > 0 && old[0].name() < at.Name {
				old = old[1:]
			}
			if len(old) > 0 && old[0].name() == at.Name {
				was = old[0]
			}
		}
		l.visit(at, was, &l.children[i])
	}
	l.subfolders.Wait()
	l.children = slices.DeleteFunc(l.children, func(n *node) bool { return n == nil })
	return nil
}

// visit sets result to the node for the file at at, by the time that l.subfolders are done.
func (l *listing) visit(at journal.Location, was *node, result **node) {
	var path string
	if was != nil {
		path = was.path
	} else {
		path = join(l.dir, at.Name)
	}
	if slices.Contains(l.Skip, path) || l.dir == "." && l.keepfsOwns(at.Name) {
		*result = leaveOut(path, typeDir, excluded, 0, was)
		return
	}
	info, err := at.Info()
	if err != nil {
		l.incomplete.Store(true)
		if !isGone(err) {
			*result = was
			l.mu.Lock()
			defer l.mu.Unlock()
			l.unseen = append(l.unseen, Exposure{Path: path, Why: whyUnreadable})
		}
		return
	}
	switch why, stamp := l.judge(path, &info, was); {
	case why != listed:
		*result = leaveOut(path, info.Mode, why, stamp, was)
	case info.IsDir():
		l.descend(at, path, info, was, result)
	case was != nil && !was.racy && !was.leftOut() && was.matches(&info):
		*result = was
	default:
		*result = describe(at, path, &info)
	}
}

// descend scans a subfolder, on another core if one is free.
func (l *listing) descend(at journal.Location, path string, info journal.Info, was *node, result **node) {
	select {
	case l.helpers <- struct{}{}:
		l.subfolders.Go(func() {
			*result = l.folder(at, path, &info, was)
			<-l.helpers
		})
	default:
		*result = l.folder(at, path, &info, was)
	}
}

func (s *scanner) keepfsOwns(name string) bool {
	return s.archive.Reserves(name) || strings.HasPrefix(name, ".keepfs-stage-")
}

// judge returns why path is left out, or listed. What is held stays so, unless the settings change.
// A generated folder is judged anew each time, and comes with its stamp if that was for git to say.
func (s *scanner) judge(path string, info *journal.Info, was *node) (why state, stamp int64) {
	known := was != nil && was.kind() == info.Mode&typeMask
	switch {
	case known && !s.newRules && !was.leftOut():
		return listed, 0
	case known && !s.newRules && (was.state == excluded || class.Generated(was.name())):
		return was.state, 0
	case s.excludes(path, info.IsDir()):
		return excluded, 0
	case known && !was.leftOut():
		return listed, 0
	case !info.IsDir():
		if new(class.Tree).Generated(path, false) == path {
			return generated, 0
		}
		return listed, 0
	}
	if class.Archive(path[strings.LastIndexByte(path, '/')+1:], func(file string) bool { return s.classes.Has(path + "/" + file) }) {
		return excluded, 0 // the archive of a project within this one
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.classes.Generated(path, true) == path {
		return generated, s.stamps[path]
	}
	return listed, 0
}

// ignored is Options.Ignored, unless the last answer still holds: asking git takes as long as the scan.
func (s *scanner) ignored(folder string) bool {
	if s.IgnoredStamp != nil {
		stamp := 1 + int64(s.IgnoredStamp(folder)) // zero is for none
		s.stamps[folder] = stamp
		if was := s.old.find(folder); was.path == folder && was.state == generated && was.ctime == stamp {
			return true
		}
	}
	return s.Ignored != nil && s.Ignored(folder)
}

func (s *scanner) excludes(path string, isDir bool) bool {
	if isDir {
		path += "/"
	}
	return slices.ContainsFunc(s.Exclude, func(pattern string) bool { return journal.Matches(pattern, path) })
}

// leaveOut returns a node without times. The stamp takes the place of its ctime.
func leaveOut(path string, mode uint32, why state, stamp int64, was *node) *node {
	if was != nil && was.state == why && was.kind() == mode&typeMask && was.ctime == stamp {
		return was
	}
	return &node{path: path, mode: mode, state: why, ctime: stamp}
}

func describe(at journal.Location, path string, info *journal.Info) *node {
	n := &node{path: path}
	n.setInfo(info)
	if n.isRegular() {
		n.state = pending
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
