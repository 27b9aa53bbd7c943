//go:build linux

package fs

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// overlay answers the kernel's requests.
type overlay struct {
	fuse.RawFileSystem // ENOSYS for all that is not implemented here
	Options
	archive *journal.Archive
	server  *server
	bare    int // the project's folder beneath the mount
	root    *node
	hidden  inodeKey // the archive's, or zero if it is outside the project
	owner   fuse.Owner
	watcher *watcher // nil if changes beneath the mount cannot be seen
	events  events
	trees   trees
	recent  recentFolder

	handover handover

	maxDescriptors int // for files and pins

	// Lock order: a node's contents, paths, mu.

	// paths is held shared from working out a node's path until it has been opened or recorded,
	// and exclusively while a name is removed or moved. Never during a copy.
	paths sync.RWMutex

	// mu guards the tables, and the nodes' own fields except where they say otherwise.
	mu        sync.Mutex
	nodes     map[uint64]*node
	byInode   map[inodeKey]*node
	byHandle  map[string]*node    // watched folders, by file handle
	shown     map[inodeKey]uint64 // inode numbers that differ from the disk's: see shorten
	files     map[uint64]*file
	conns     map[uint64]*controlConn
	pins      int // nodes with a pinned descriptor
	lastID    uint64
	mostNodes int // since the tables were last made

	stopped    atomic.Bool
	generation atomic.Uint32 // of the archive: versions kept in an earlier one may be gone
}

// New mounts dir, whose archive is open, and serves it until it is unmounted. It clears the
// process's umask, since callers bring their own.
func New(dir string, archive *journal.Archive, options Options) (*Mount, error) {
	o := &overlay{
		RawFileSystem: fuse.NewDefaultRawFileSystem(), Options: options, archive: archive, bare: archive.Root(),
		maxDescriptors: descriptorsForPrograms(), trees: trees{byEvent: map[*event]*class.Tree{}},
		owner: fuse.Owner{Uid: uint32(os.Geteuid()), Gid: uint32(os.Getegid())},
		nodes: map[uint64]*node{}, byInode: map[inodeKey]*node{}, byHandle: map[string]*node{},
		shown: map[inodeKey]uint64{}, files: map[uint64]*file{}, conns: map[uint64]*controlConn{}, lastID: controlID,
		events: events{archive: archive, callers: options.Callers, open: map[Group]*event{}},
	}
	var root, hidden unix.Stat_t
	if err := unix.Fstat(o.bare, &root); err != nil {
		return nil, err
	}
	if archive.Outside() == "" {
		if err := unix.Fstatat(o.bare, archive.Name(), &hidden, unix.AT_SYMLINK_NOFOLLOW); err != nil {
			return nil, err
		}
	}
	o.hidden = keyOf(&hidden)
	o.root = &node{id: fuse.FUSE_ROOT_ID, key: keyOf(&root), kind: unix.S_IFDIR, lookups: 1, pinned: -1}
	o.nodes[o.root.id], o.byInode[o.root.key] = o.root, o.root
	o.watcher = newWatcher(o.bare)
	if o.watcher != nil {
		o.setWatch(o.root, o.watcher.watch(journal.Location{Dir: o.bare, Name: "."}))
	}
	syscall.Umask(0)
	protocol := fuse.NewProtocolServer(o, o.protocolOptions())
	device, err := o.connect(dir, protocol)
	if err != nil {
		if o.watcher != nil {
			unix.Close(o.watcher.fd)
		}
		return nil, fmt.Errorf("mount %s: %w", dir, err)
	}
	archive.TimeMarksBy(o.moment)
	o.server = newServer(device, protocol, o.screen, o.Log)
	o.server.start()
	go o.followBeneath()
	go o.dropInherited()
	return &Mount{o}, nil
}

func (o *overlay) protocolOptions() *fuse.MountOptions {
	options := &fuse.MountOptions{
		Logger: o.Log, MaxWrite: fuse.MAX_KERNEL_WRITE, MaxBackground: 64, EnableAcl: true, EnableSymlinkCaching: true,
		ExtraCapabilities: fuse.CAP_DONT_MASK | fuse.CAP_NO_OPENDIR_SUPPORT,
		// Passthrough would let root's writes go by unseen.
		DisabledCapabilities: fuse.CAP_PASSTHROUGH,
	}
	if !o.AllowOther {
		// With the caller's own rights, the disk beneath clears setuid bits by itself. Without
		// this, the kernel asks about them before every write.
		options.ExtraCapabilities |= fuse.CAP_HANDLE_KILLPRIV_V2
	}
	return options
}

// moment returns an instant to which a rewind is exact: whatever changes after it gets an entry and
// a version of its own, whichever process has been at work on that file.
func (o *overlay) moment() (time.Time, error) {
	return o.events.endAll(func() { o.generation.Add(1) })
}

// Done is closed once the folder has been unmounted everywhere.
func (m *Mount) Done() <-chan struct{} { return m.overlay.server.done }

// Stop refuses further changes, so that the archive can be closed even while another mount
// namespace still has the folder mounted. The process should end soon after.
func (m *Mount) Stop() error {
	o := m.overlay
	o.paths.Lock()
	o.stopped.Store(true)
	o.paths.Unlock()
	return m.Settle()
}

// status is the one place where errors become error numbers.
func (o *overlay) status(err error) fuse.Status {
	if err == nil {
		return fuse.OK
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return fuse.Status(errno)
	}
	o.Log.Print(err)
	return fuse.EIO
}

func (o *overlay) StatFs(_ <-chan struct{}, _ *fuse.InHeader, out *fuse.StatfsOut) fuse.Status {
	var disk syscall.Statfs_t
	err := syscall.Fstatfs(o.bare, &disk)
	out.FromStatfsT(&disk)
	return o.status(err)
}
