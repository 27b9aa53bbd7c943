//go:build linux

package fs

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path"
	"time"
	"unsafe"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/journal"
)

// A mount outlives its process if another holds the kernel's connection, and takes it over. A new
// mount would not do: a sandbox has its own copy of the old one, or rules that name its inodes.
//
// Folders keep their node ids, since programs stand in them and sandboxes are built on them. Files
// get new ones: a request for an old id fails with ESTALE, and the kernel looks the name up again.

// handover is a mount's side of that.
type handover struct {
	// greeting is the kernel's first request, which it makes only once.
	greeting [256]byte
	// notes has the greeting and then a folderNote for each folder. It is nil unless a successor waits. mu guards it.
	notes *os.File
	// inherited is set if the kernel may have node ids of an earlier process.
	inherited bool
}

type folderNote struct{ ID, Device, Inode uint64 }

// HandOver returns the two files with which another process, through Options.TakeOver, can go on
// serving the mount once this one has died. Requests wait for as long as that process holds them.
// release closes this process's copies.
func (m *Mount) HandOver() (files []*os.File, release func(), err error) {
	o := m.overlay
	// With a clone, the requests that this process has read and not answered fail when it dies.
	device, err := unix.Open("/dev/fuse", unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	const cloneDevice = 2<<30 | 4<<16 | 229<<8
	fd := -1
	err = unix.IoctlSetPointerInt(device, cloneDevice, o.server.device)
	if err == nil {
		fd, err = unix.MemfdCreate("folders", unix.MFD_CLOEXEC)
	}
	if err != nil {
		unix.Close(device)
		return nil, nil, fmt.Errorf("share the mount's connection: %w", err)
	}
	clone, notes := os.NewFile(uintptr(device), "fuse"), os.NewFile(uintptr(fd), "folders")

	o.mu.Lock()
	defer o.mu.Unlock()
	_, _ = notes.Write(o.handover.greeting[:]) // without it the successor fails, and the mount is dead
	o.handover.notes = notes
	for _, n := range o.byInode {
		o.noteFolder(n)
	}
	return []*os.File{clone, notes}, func() {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.handover.notes = nil
		clone.Close()
		notes.Close()
	}, nil
}

// noteFolder tells a successor the id of n, if that is a folder. The caller holds o.mu.
func (o *overlay) noteFolder(n *node) {
	if o.handover.notes != nil && n.kind == unix.S_IFDIR {
		_ = binary.Write(o.handover.notes, binary.NativeEndian, folderNote{n.id, n.key.device, n.key.inode}) // else it gets a new id
	}
}

// connect mounts dir, or takes its mount over, and returns the kernel's device.
func (o *overlay) connect(dir string, protocol *fuse.ProtocolServer) (int, error) {
	if len(o.TakeOver) != 2 {
		return attach(dir, o.bare, o.AllowOther)
	}
	notes := bufio.NewReader(io.NewSectionReader(o.TakeOver[1], 0, math.MaxInt64))
	greeting := o.handover.greeting[:]
	if _, err := io.ReadFull(notes, greeting); err != nil {
		return -1, err
	}
	size := min(int(binary.NativeEndian.Uint32(greeting)), len(greeting))
	if _, status := protocol.HandleRequest([][]byte{greeting[:size]}, [][]byte{make([]byte, bufferSize)}); !status.Ok() {
		return -1, errors.New("the kernel's greeting was not understood")
	}
	ids := map[inodeKey]uint64{}
	for note := (folderNote{}); binary.Read(notes, binary.NativeEndian, &note) == nil; {
		ids[inodeKey{note.Device, note.Inode}] = note.ID
	}
	o.handover.inherited, o.lastID = true, uint64(time.Now().UnixNano()) // above any id so far
	o.adoptFolders(o.root, "", ids)
	return unix.FcntlInt(o.TakeOver[0].Fd(), unix.F_DUPFD_CLOEXEC, 0)
}

// adoptFolders makes nodes of the folders under dir that have ids. Nothing is served yet.
func (o *overlay) adoptFolders(dir *node, dirPath string, ids map[inodeKey]uint64) {
	for _, entry := range o.entriesOf(dirPath) {
		if !entry.IsDir() {
			continue
		}
		inner := path.Join(dirPath, entry.Name())
		at, err := journal.Locate(o.bare, inner)
		if err != nil {
			continue
		}
		var st unix.Stat_t
		var n *node
		if at.Stat(&st) == nil && ids[keyOf(&st)] > controlID {
			// The kernel forgets a node all at once, whatever its count.
			n = &node{id: ids[keyOf(&st)], key: keyOf(&st), kind: unix.S_IFDIR, lookups: 1, links: []link{{dir, entry.Name()}}, pinned: -1}
			o.nodes[n.id], o.byInode[n.key] = n, n
			if o.watcher != nil {
				o.setWatch(n, o.watcher.watch(at))
			}
		}
		at.Close()
		if n != nil {
			o.adoptFolders(n, inner, ids)
		}
	}
}

func (o *overlay) entriesOf(dirPath string) []os.DirEntry {
	entries, _ := os.ReadDir(journal.Location{Dir: o.bare}.ProcPath() + "/" + dirPath)
	return entries
}

// dropInherited makes the kernel forget what an earlier process told it of files, since no change
// to those would be reported now. It waits for requests to be answered.
func (o *overlay) dropInherited() {
	if !o.handover.inherited {
		return
	}
	paths := map[*node]string{o.root: ""}
	o.mu.Lock()
	for _, n := range o.nodes {
		if n.kind == unix.S_IFDIR && len(n.links) > 0 {
			paths[n], _ = o.pathOf(n.links[0])
		}
	}
	o.mu.Unlock()
	for dir, dirPath := range paths {
		o.server.dropInode(dir.id)
		for _, entry := range o.entriesOf(dirPath) {
			if !entry.IsDir() {
				o.server.dropName(link{dir, entry.Name()})
			}
		}
	}
}

// screen sees each request first. It notes the greeting, and reports whether the request names a
// node that only an earlier process knew.
func (o *overlay) screen(header *fuse.InHeader, request []byte) (stale bool) {
	const forget, rename, hardLink, greet, batchForget, rename2 = 2, 12, 13, 26, 42, 45
	if header.Opcode == greet {
		o.mu.Lock()
		defer o.mu.Unlock()
		copy(o.handover.greeting[:], request)
	}
	if !o.handover.inherited {
		return false
	}
	unknown := func(id uint64) bool { return id > controlID && o.node(id) == nil }
	switch header.Opcode {
	case forget, batchForget: // these get no answer
		return false
	case rename, rename2, hardLink: // a second node follows the header
		return unknown(header.NodeId) || unknown(binary.NativeEndian.Uint64(request[unsafe.Sizeof(*header):]))
	}
	return unknown(header.NodeId)
}
