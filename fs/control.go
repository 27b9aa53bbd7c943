//go:build linux

package fs

import (
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"unsafe"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/journal"
)

// Commands reach the daemon by ioctls on a hidden file. Unlike a socket, that survives the loss
// of every folder, and works in sandboxes that forbid sockets or writing.
const (
	controlID = fuse.FUSE_ROOT_ID + 1
	chunkSize = 1<<14 - 1 // the most that an ioctl can carry

	sendChunk    = 1<<30 | chunkSize<<16 | 'k'<<8 | 1 // two bytes of length, then data
	receiveChunk = 2<<30 | chunkSize<<16 | 'k'<<8 | 2 // returns the length
)

func (o *overlay) controlAttr() fuse.Attr {
	return fuse.Attr{Ino: cmp.Or(o.hidden.inode, math.MaxUint32), Mode: unix.S_IFREG | 0o400, Nlink: 1, Owner: o.owner}
}

func (o *overlay) admits(in *fuse.InHeader) bool { return in.Uid == o.owner.Uid || in.Uid == 0 }

func (o *overlay) lookupControl(in *fuse.InHeader, out *fuse.EntryOut) fuse.Status {
	if !o.admits(in) {
		return fuse.EACCES
	}
	out.NodeId, out.Attr = controlID, o.controlAttr()
	return fuse.OK
}

func (o *overlay) openControl(in *fuse.OpenIn, out *fuse.OpenOut) fuse.Status {
	if !o.admits(&in.InHeader) {
		return fuse.EACCES
	}
	conn := &controlConn{in: make(chan []byte, 16), out: make(chan []byte, 16), closed: make(chan struct{})}
	o.mu.Lock()
	o.lastID++
	out.Fh, o.conns[o.lastID] = o.lastID, conn
	o.mu.Unlock()
	out.OpenFlags = fuse.FOPEN_NOFLUSH // or closing it could wait, unkillably, for a stopped daemon
	go o.Control(conn, in.Pid)
	return fuse.OK
}

func (o *overlay) Ioctl(cancel <-chan struct{}, in *fuse.IoctlIn, sent []byte, out *fuse.IoctlOut, answer []byte) fuse.Status {
	o.mu.Lock()
	conn := o.conns[in.Fh]
	o.mu.Unlock()
	var send chan<- []byte
	var receive <-chan []byte
	switch {
	case conn != nil && in.Cmd == sendChunk && len(sent) == chunkSize:
		send, sent = conn.in, slices.Clone(sent[2:min(2+int(binary.LittleEndian.Uint16(sent)), chunkSize)])
	case conn != nil && in.Cmd == receiveChunk && len(answer) == chunkSize:
		receive = conn.out
	default:
		return fuse.Status(unix.ENOTTY) // others could change a file unseen
	}
	select {
	case send <- sent:
	case chunk := <-receive:
		out.Result = int32(copy(answer, chunk))
	case <-cancel:
		return fuse.EINTR
	case <-conn.closed:
		return fuse.Status(unix.EPIPE)
	}
	return fuse.OK
}

// controlConn is the daemon's end of a command's connection.
type controlConn struct {
	in, out chan []byte
	unread  []byte
	closed  chan struct{}
	once    sync.Once
}

func (c *controlConn) Read(p []byte) (int, error) {
	for len(c.unread) == 0 {
		select {
		case c.unread = <-c.in:
		case <-c.closed:
			return 0, io.EOF
		}
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func (c *controlConn) Write(p []byte) (int, error) {
	for chunk := range slices.Chunk(p, chunkSize) {
		select {
		case c.out <- slices.Clone(chunk):
		case <-c.closed:
			return 0, io.ErrClosedPipe
		}
	}
	return len(p), nil
}

func (c *controlConn) Close() error {
	c.hangUp()
	return nil
}

func (c *controlConn) hangUp() { c.once.Do(func() { close(c.closed) }) }

// Dial connects to Options.Control of the mount at dir. The mount is busy until Close.
func Dial(dir string) (io.ReadWriteCloser, error) {
	path := filepath.Join(dir, journal.ControlName)
	for {
		fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err == nil {
			return &dialedConn{fd: fd}, nil
		} else if !errors.Is(err, unix.EINTR) {
			return nil, &os.PathError{Op: "open", Path: path, Err: err}
		}
	}
}

// dialedConn is a command's end of the connection. It is for one goroutine at a time.
type dialedConn struct {
	fd             int
	sent, received [chunkSize]byte
	unread         []byte
}

func (c *dialedConn) ioctl(request uintptr, chunk *[chunkSize]byte) (int, error) {
	for {
		n, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(c.fd), request, uintptr(unsafe.Pointer(chunk)))
		if errno == 0 {
			return int(n), nil
		} else if errno != unix.EINTR {
			return 0, errno
		}
	}
}

func (c *dialedConn) Read(p []byte) (int, error) {
	if len(c.unread) == 0 {
		n, err := c.ioctl(receiveChunk, &c.received)
		if err != nil {
			return 0, err
		}
		c.unread = c.received[:n]
	}
	n := copy(p, c.unread)
	c.unread = c.unread[n:]
	return n, nil
}

func (c *dialedConn) Write(p []byte) (int, error) {
	for chunk := range slices.Chunk(p, chunkSize-2) {
		binary.LittleEndian.PutUint16(c.sent[:], uint16(copy(c.sent[2:], chunk)))
		if _, err := c.ioctl(sendChunk, &c.sent); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}

func (c *dialedConn) Close() error { return unix.Close(c.fd) }
