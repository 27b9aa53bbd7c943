package checkpoint

import (
	"cmp"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// listing finds the children of one folder.
type listing struct {
	*scanner
	dir       string
	info      journal.Info
	was       *node // or nil
	old       []*node
	role      role
	sameNames bool // it has the names that it had
	racy      bool

	children   []*node
	err        error
	subfolders sync.WaitGroup
	incomplete atomic.Bool

	// The rest is for a generated folder.
	region *region
	result **node
	sparse bool  // only the names that lead to work are looked at
	stamp  int64 // of git's answers about the region's top folder, in place of its ctime
}

func (s *scanner) newListing(path string, info *journal.Info, was *node) *listing {
	l := &listing{scanner: s, dir: path, info: *info, racy: !journal.Settled(info.Ctime.UnixNano())}
	if was != nil && was.isDir() {
		l.was, l.old = was, was.children
		l.sameNames = was.state == listed && !was.racy && was.matches(info) && !s.damaged && datesFolders(info)
	}
	return l
}

// fill looks into the folder at at.
func (l *listing) fill(at journal.Location) {
	if l.sparse && len(l.region.leads[l.dir]) == 0 {
		return
	}
	if isTooDeep(l.dir) {
		l.err = errTooDeep
		return
	}
	if l.info.InCloud && l.dir != "." {
		l.err = errInCloud
		return
	}
	if at.Name != "" {
		at, l.err = journal.Locate(at.Dir, at.Name+"/")
		if l.err != nil {
			return
		}
		defer at.Close()
	}
	names, count := l.names(at)
	l.count(l.dir, names, count)
	if l.err != nil || l.overLimit() {
		return
	}
	l.children = make([]*node, count)
	old := l.old
	for i := range count {
		var was *node
		if names == nil {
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
}

// names returns the names to look at, in order, and their number. They are nil if they are those of l.old.
func (l *listing) names(at journal.Location) (names []string, count int) {
	count = len(l.old)
	if !l.sameNames && !l.sparse {
		names, l.err = at.Names()
		count = len(names)
	}
	if l.region != nil && (l.sparse || !l.region.fits(count)) {
		l.sparse, names = true, l.region.leads[l.dir]
	}
	if names == nil && !l.sparse {
		return nil, count
	}
	slices.Sort(names)
	names = slices.Compact(names)
	return names, len(names)
}

// finish returns the folder's node, or nil if it has just gone.
func (l *listing) finish() *node {
	children, state := slices.DeleteFunc(l.children, func(n *node) bool { return n == nil }), listed
	switch {
	case isGone(l.err) && l.dir != ".":
		return nil
	case errors.Is(l.err, errInCloud):
		children, state = l.old, inCloud
	case l.err != nil:
		children, state = l.old, unreadable
	case l.sparse && len(children) == 0:
		state = generated
	case l.sparse:
		state = partial
	case l.stamp != 0:
		state = built
	}
	// Its own times alone are not worth a new manifest: every git status changes those of .git.
	n, info := l.was, &l.info
	same := n != nil && n.mode == info.Mode && n.inode == info.Inode && n.state == state && n.role == l.role && slices.Equal(l.old, children)
	if same && (l.stamp != 0 && n.ctime != l.stamp || l.sparse && n.mtime != info.Mtime.UnixNano()) {
		same = false // a later checkpoint goes by these
	}
	if !same {
		n = l.describeFolder()
		n.children, n.state, n.role = children, state, l.role
	}
	n.setInfo(info)
	n.ctime, n.racy = cmp.Or(l.stamp, n.ctime), !l.sparse && (l.racy || l.incomplete.Load())
	return n
}

func (l *listing) describeFolder() *node {
	at, err := journal.Locate(l.archive.Root(), l.dir)
	if err != nil {
		return &node{path: l.dir}
	}
	defer at.Close()
	return describe(at, l.dir, &l.info)
}

// visit sets result to the node for the file at at, by the time that l.subfolders, or all of its
// region, are done.
func (l *listing) visit(at journal.Location, was *node, result **node) {
	var path string
	if was != nil {
		path = was.path
	} else {
		path = join(l.dir, at.Name)
	}
	if slices.Contains(l.Skip, path) || l.dir == "." && l.keepfsOwns(at.Name) {
		*result = exclude(path, typeDir, was)
		return
	}
	info, err := infoOf(at)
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
	role, downloaded := l.roleOf(path), was != nil && was.state == inCloud && !info.InCloud
	switch {
	case l.isExcluded(path, &info, was):
		*result = exclude(path, info.Mode, was)
	case info.IsDir() && role == output:
		l.region.visitFolder(l, path, info, was, result)
	case info.IsDir() && info.InCloud:
		*result = l.cloudFolder(at, path, &info, was, role)
	case info.IsDir():
		l.descend(at, path, info, was, role, result)
	case was != nil && !was.racy && !was.leftOut() && was.role == role && was.matches(&info) && !downloaded:
		*result = was
	default:
		*result = describe(at, path, &info)
		(*result).role, (*result).older = role, l.sparse && !slices.Contains(l.Written, path)
	}
}

// roleOf returns that of a child of l. A folder that is work is a submodule, and work throughout.
func (l *listing) roleOf(path string) role {
	if l.region != nil && l.region.work[path] {
		return work
	}
	return l.role
}

// descend scans a subfolder, on another core if one is free.
func (l *listing) descend(at journal.Location, path string, info journal.Info, was *node, role role, result **node) {
	older := l.sparse && was == nil
	scan := func() {
		if v := l.judge(path, was); v.maker != class.Person {
			*result = l.generatedFolder(path, &info, was, v)
		} else {
			*result = l.folder(at, path, &info, was, role)
		}
		if older && *result != nil {
			(*result).older = true
		}
	}
	select {
	case l.helpers <- struct{}{}:
		l.subfolders.Go(func() {
			scan()
			<-l.helpers
		})
	default:
		scan()
	}
}
