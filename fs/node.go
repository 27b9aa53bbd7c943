//go:build linux

package fs

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/journal"
)

type inodeKey struct{ device, inode uint64 }

func keyOf(st *unix.Stat_t) inodeKey { return inodeKey{uint64(st.Dev), st.Ino} }

// node is an inode that the kernel knows.
type node struct {
	id      uint64
	key     inodeKey
	kind    uint32 // the type bits of its mode
	lookups uint64
	links   []link // its known names, the latest first
	files   []*file
	// pinned is an O_PATH descriptor, or -1, that reaches a node without a name until it is forgotten.
	pinned     int
	archived   bool   // its one link is the archive's
	attributed bool   // an extended attribute has been set through the mount
	movedIn    bool   // it was given an mtime from before its birth: it came from elsewhere
	staleCache bool   // it has changed beneath the mount since it was last opened
	told       stamp  // what the kernel last heard of its bytes
	handle     string // a watched folder's file handle

	born   *event    // that made it, while no other has written it
	bornAt time.Time // by the disk's clock
	past   *past     // nil until something happens to it

	// parted says that it is a write-ahead log whose database has had a version kept since its save began.
	parted atomic.Bool

	// contents is held while its bytes are kept or changed, and guards what follows.
	contents sync.Mutex
	saver    uint64    // the handle of the file whose save is under way, or 0
	versions *versions // nil until it is written
}

// past is what the latest event has learnt of a node.
type past struct {
	event    *event
	home     string    // its path before the event moved it
	mtime    time.Time // a folder's, before the event deleted from it
	lastPath string    // before it lost its last known name
}

type link struct {
	parent *node
	name   string
}

// pastIn returns what e has learnt of n. The caller holds o.mu.
func (n *node) pastIn(e *event) *past {
	if n.past == nil {
		n.past = &past{event: e}
	} else if n.past.event != e {
		*n.past = past{event: e, lastPath: n.past.lastPath}
	}
	return n.past
}

// pathOf returns l's project-relative path, or false if a folder above it is gone. The caller holds o.mu.
func (o *overlay) pathOf(l link) (string, bool) {
	var buffer [16]string
	names := append(buffer[:0], l.name)
	for dir := l.parent; dir != o.root; dir = dir.links[0].parent {
		if len(dir.links) == 0 {
			return "", false
		}
		names = append(names, dir.links[0].name)
	}
	slices.Reverse(names)
	return strings.Join(names, "/"), true
}

// open opens n itself. The caller holds o.paths.
func (o *overlay) open(n *node, flags int, st *unix.Stat_t) (int, error) {
	if n == o.root {
		fd, err := journal.OpenBeneath(o.bare, "", flags)
		return verified(fd, err, n.key, st)
	}
	failure := error(unix.ESTALE) // makes the kernel look the name up again
	for i := 0; ; i++ {
		o.mu.Lock()
		if i >= len(n.links) || flags == unix.O_PATH && len(n.files) > 0 { // an open file is the shorter way
			break
		}
		path, ok := o.pathOf(n.links[i])
		key := n.key
		o.mu.Unlock()
		if !ok {
			continue
		}
		fd, err := journal.OpenBeneath(o.bare, path, flags)
		fd, err = verified(fd, err, key, st)
		if err == nil {
			return fd, nil
		}
		if !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.ENOTDIR) && !errors.Is(err, unix.ELOOP) && !errors.Is(err, unix.ESTALE) {
			failure = err
		}
	}
	defer o.mu.Unlock() // it keeps the descriptor from being closed
	held := n.pinned
	if len(n.files) > 0 {
		held = n.files[0].fd
	}
	if held < 0 {
		return -1, failure
	}
	if flags&unix.O_PATH != 0 {
		fd, err := unix.FcntlInt(uintptr(held), unix.F_DUPFD_CLOEXEC, 0)
		return verified(fd, err, n.key, st)
	}
	fd, err := unix.Open(journal.Location{Dir: held}.ProcPath(), flags|unix.O_CLOEXEC, 0)
	return verified(fd, err, n.key, st)
}

// verified passes on the result of an open, unless something beneath the mount has put another
// file at the path.
func verified(fd int, err error, key inodeKey, st *unix.Stat_t) (int, error) {
	if err != nil {
		return -1, err
	}
	err = journal.Location{Dir: fd}.Stat(st)
	if err == nil && keyOf(st) != key {
		err = unix.ESTALE
	}
	if err != nil {
		unix.Close(fd)
		return -1, err
	}
	return fd, nil
}

// reach is open for callers that hold no lock, and hands the descriptor to use.
func (o *overlay) reach(n *node, flags int, use func(journal.Location, *unix.Stat_t) error) error {
	if n == nil {
		return unix.EPERM // the control file
	}
	var st unix.Stat_t
	o.paths.RLock()
	fd, err := o.open(n, flags, &st)
	o.paths.RUnlock()
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	return use(journal.Location{Dir: fd}, &st)
}

// inFolder hands use the location of name in the folder with the given node id. The kernel's
// lock on that folder keeps other requests from changing the name meanwhile.
func (o *overlay) inFolder(id uint64, name string, use func(link, journal.Location) error) error {
	dir := o.node(id)
	if dir == o.root {
		return use(link{dir, name}, journal.Location{Dir: o.bare, Name: name})
	}
	if dir == nil {
		return unix.EPERM // the control file
	}
	folder, err := o.takeFolder(dir)
	if err != nil {
		return err
	}
	defer o.recent.keep(folder)
	return use(link{dir, name}, journal.Location{Dir: folder.fd, Name: name})
}

func (o *overlay) node(id uint64) *node {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.nodes[id]
}

func (o *overlay) nodeOf(st *unix.Stat_t) *node {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.byInode[keyOf(st)]
}

// newNode adds a node that the kernel has yet to be told of. The caller holds o.mu.
func (o *overlay) newNode(st *unix.Stat_t) *node {
	o.lastID++
	n := &node{id: o.lastID, key: keyOf(st), kind: st.Mode & unix.S_IFMT, pinned: -1}
	if old := o.byInode[n.key]; old != nil {
		old.links = nil // deleted beneath the mount, and its number used again
	}
	o.nodes[n.id], o.byInode[n.key] = n, n
	o.noteFolder(n)
	return n
}

// addLink makes l the first of n's names. The caller holds o.mu.
func (n *node) addLink(l link, st *unix.Stat_t) {
	const maxLinks = 64
	if n.kind == unix.S_IFDIR {
		// After renames beneath the mount, stale names could otherwise form a loop.
		for dir := l.parent; len(dir.links) > 0; dir = dir.links[0].parent {
			if dir.links[0].parent == n {
				dir.links = nil
				break
			}
		}
	}
	if n.kind == unix.S_IFDIR || st.Nlink <= 1 {
		n.links = n.links[:0]
	}
	n.removeLink(l)
	n.links = slices.Insert(n.links[:min(len(n.links), maxLinks)], 0, l)
}

func (n *node) removeLink(l link) {
	n.links = slices.DeleteFunc(n.links, func(other link) bool { return other == l })
}

// shrinkTables gives back the room of forgotten nodes, which Go's maps keep. The caller holds o.mu.
func (o *overlay) shrinkTables() {
	const worthIt = 10_000
	o.mostNodes = max(o.mostNodes, len(o.nodes))
	if o.mostNodes > worthIt && len(o.nodes) < o.mostNodes/4 {
		o.nodes, o.byInode, o.byHandle = maps.Collect(maps.All(o.nodes)), maps.Collect(maps.All(o.byInode)), maps.Collect(maps.All(o.byHandle))
		o.mostNodes = len(o.nodes)
	}
}

func (o *overlay) Forget(id, lookups uint64) {
	o.mu.Lock()
	n := o.nodes[id]
	if n == nil || n == o.root {
		o.mu.Unlock()
		return
	}
	n.lookups -= min(lookups, n.lookups)
	if n.lookups > 0 {
		o.mu.Unlock()
		return
	}
	delete(o.nodes, id)
	if o.byInode[n.key] == n {
		delete(o.byInode, n.key)
	}
	if o.byHandle[n.handle] == n {
		delete(o.byHandle, n.handle)
	}
	o.shrinkTables()
	pinned := o.pin(n, -1)
	o.mu.Unlock()
	if pinned >= 0 {
		unix.Close(pinned)
	}
}
