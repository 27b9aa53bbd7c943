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
	archive *journal.Archive
	rejudge bool // what decides which paths are left out has changed
	helpers chan struct{}
	seen    atomic.Int64

	mu      sync.Mutex // guards the rest
	classes class.Tree
	unseen  []Exposure
}

// scan returns today's tree, which is old itself if nothing has changed, and the paths that could
// not be looked at.
func scan(archive *journal.Archive, old *node, rejudge bool, options *Options) (*node, []Exposure, error) {
	root := journal.Location{Dir: archive.Root()}
	if root.Dir < 0 {
		if old.inode == 0 {
			return old, nil, nil
		}
		gone := *old
		gone.children, gone.inode = nil, 0
		return &gone, nil, nil
	}
	s := &scanner{Options: options, archive: archive, helpers: make(chan struct{}, min(runtime.GOMAXPROCS(0), 8)-1)}
	s.classes = class.Tree{Ignored: options.Ignored, Has: func(path string) bool {
		_, err := infoAt(root.Dir, path)
		return err == nil
	}}
	// Which build folders git ignores depends on these, and asking git takes as long as the scan.
	s.rejudge = rejudge || slices.ContainsFunc([]string{".gitignore", ".git/index"}, func(path string) bool {
		info, err := infoAt(root.Dir, path)
		was := old.find(path)
		return (err == nil) != (was.path == path) || err == nil && !was.matches(&info)
	})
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

func infoAt(root int, path string) (journal.Info, error) {
	at, err := journal.Locate(root, path)
	if err != nil {
		return journal.Info{}, err
	}
	defer at.Close()
	return at.Info()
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
	children, err := s.list(at, path, old)
	state := listed
	if isGone(err) && path != "." {
		return nil
	} else if err != nil {
		children, state = old, unreadable
	}
	// Its own times alone are not worth a new manifest: every git status changes those of .git.
	if was != nil && was.mode == info.Mode && was.inode == info.Inode && was.state == state && slices.Equal(old, children) {
		return was
	}
	n := describe(at, path, info)
	n.children, n.state = children, state
	return n
}

func (s *scanner) list(at journal.Location, path string, old []*node) ([]*node, error) {
	if at.Name != "" {
		inside, err := journal.Locate(at.Dir, at.Name+"/")
		if err != nil {
			return nil, err
		}
		defer inside.Close()
		at = inside
	}
	names, err := at.Names()
	s.seen.Add(int64(len(names)))
	if err != nil || s.overLimit() {
		return nil, err
	}
	slices.Sort(names)
	children := make([]*node, len(names))
	var helpers sync.WaitGroup
	for i, name := range names {
		for len(old) > 0 && old[0].name() < name {
			old = old[1:]
		}
		var was *node
		if len(old) > 0 && old[0].name() == name {
			was = old[0]
		}
		s.visit(journal.Location{Dir: at.Dir, Name: name}, path, was, &children[i], &helpers)
	}
	helpers.Wait()
	return slices.DeleteFunc(children, func(n *node) bool { return n == nil }), nil
}

// visit sets result to the node for the file at at in the folder dir, by the time helpers are done.
func (s *scanner) visit(at journal.Location, dir string, was *node, result **node, helpers *sync.WaitGroup) {
	var path string
	if was != nil {
		path = was.path
	} else {
		path = join(dir, at.Name)
	}
	if slices.Contains(s.Skip, path) || dir == "." && s.keepfsOwns(at.Name) {
		*result = leaveOut(path, typeDir, excluded, was)
		return
	}
	info, err := at.Info()
	if err != nil {
		if !isGone(err) {
			*result = was
			s.mu.Lock()
			defer s.mu.Unlock()
			s.unseen = append(s.unseen, Exposure{Path: path, Why: whyUnreadable})
		}
		return
	}
	switch why := s.judge(path, &info, was); {
	case why != listed:
		*result = leaveOut(path, info.Mode, why, was)
	case info.IsDir():
		s.descend(at, path, info, was, result, helpers)
	case was != nil && !was.racy && !was.leftOut() && was.matches(&info):
		*result = was
	default:
		*result = describe(at, path, &info)
	}
}

func (s *scanner) descend(at journal.Location, path string, info journal.Info, was *node, result **node, helpers *sync.WaitGroup) {
	select {
	case s.helpers <- struct{}{}:
		helpers.Go(func() {
			*result = s.folder(at, path, &info, was)
			<-s.helpers
		})
	default:
		*result = s.folder(at, path, &info, was)
	}
}

func (s *scanner) keepfsOwns(name string) bool {
	return s.archive.Reserves(name) || strings.HasPrefix(name, ".keepfs-stage-")
}

// judge returns why path is left out, or listed. What is held stays so, unless the settings change.
func (s *scanner) judge(path string, info *journal.Info, was *node) state {
	known := was != nil && was.kind() == info.Mode&typeMask
	switch {
	case known && !s.rejudge && was.leftOut():
		return was.state
	case known && !s.rejudge:
		return listed
	case s.excludes(path, info.IsDir()):
		return excluded
	case known && !was.leftOut():
		return listed
	case !info.IsDir():
		if new(class.Tree).Generated(path[strings.LastIndexByte(path, '/')+1:], false) != "" && !strings.Contains("/"+path, "/.git/") {
			return generated
		}
		return listed
	}
	if strings.Contains(path, "/_archive") && s.classes.Has(path+"/FORMAT") && s.classes.Has(path+"/kept") {
		return excluded // the archive of a project within this one
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.classes.Generated(path, true) == path {
		return generated
	}
	return listed
}

func (s *scanner) excludes(path string, isDir bool) bool {
	if isDir {
		path += "/"
	}
	return slices.ContainsFunc(s.Exclude, func(pattern string) bool { return journal.Matches(pattern, path) })
}

func leaveOut(path string, mode uint32, why state, was *node) *node {
	if was != nil && was.state == why && was.kind() == mode&typeMask {
		return was
	}
	return &node{path: path, mode: mode, state: why}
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
