//go:build linux

package fs

import (
	"encoding/binary"
	"errors"
	"log"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"
)

// server carries requests between the kernel and go-fuse's protocol code.
//
// go-fuse's own loop keeps several threads waiting, and the kernel wakes them in turn. For a
// program that makes one request after another, as most do, waking costs more than the work. So
// here one thread serves alone until a second caller shows up, or a request takes long.
type server struct {
	device   int
	protocol *fuse.ProtocolServer
	stale    func(*fuse.InHeader, []byte) bool // sees each request first
	log      *log.Logger
	buffers  sync.Pool
	done     chan struct{} // closed once the kernel has hung up
	finish   sync.Once
	complain sync.Once

	readers  atomic.Int32  // workers that are waiting for a request
	requests atomic.Uint64 // so far
	caller   atomic.Uint32 // the latest
	newcomer atomic.Uint64 // the request with which the caller last changed

	spinner spinner

	watching atomic.Bool
	watch    chan struct{}
}

const (
	// soloAfter is how many requests in a row make a caller the only one.
	soloAfter = 16
	// maxReaders bounds the idle workers.
	maxReaders = 3
	// stallAfter is how long a request may hold the others up.
	stallAfter = 2 * time.Millisecond
	// yieldAfter is under the 10 ms after which Go interrupts a goroutine. Each time that it does so
	// in a system call, its monitor goes back to waking every 20 µs, which costs a tenth of a request's time.
	yieldAfter = 8 * time.Millisecond

	bufferSize = fuse.MAX_KERNEL_WRITE + 8<<10
)

type buffers struct{ in, out [bufferSize]byte }

func newServer(device int, protocol *fuse.ProtocolServer, stale func(*fuse.InHeader, []byte) bool, logger *log.Logger) *server {
	s := &server{device: device, protocol: protocol, stale: stale, log: logger, done: make(chan struct{}), watch: make(chan struct{}, 1)}
	s.buffers.New = func() any { return new(buffers) }
	return s
}

func (s *server) start() {
	s.addWorker()
	go s.watchForStalls()
}

// addWorker starts a worker, unless one is waiting for a request already.
func (s *server) addWorker() {
	if s.readers.CompareAndSwap(0, 1) {
		go s.work()
	}
}

func (s *server) solo() bool { return s.requests.Load()-s.newcomer.Load() > soloAfter }

func (s *server) work() {
	b := s.buffers.Get().(*buffers)
	defer s.buffers.Put(b)
	for yielded := time.Now(); ; {
		if time.Since(yielded) > yieldAfter {
			runtime.Gosched()
			yielded = time.Now()
		}
		size, err := s.read(b.in[:])
		if err != nil {
			s.finish.Do(func() { close(s.done) })
			return // still counted as a reader, so that none is added
		}
		s.readers.Add(-1)
		header := (*fuse.InHeader)(unsafe.Pointer(&b.in[0]))
		s.note(header.Pid)
		if !s.solo() || waits(header) {
			s.addWorker()
		}
		s.answer(header, b.in[:size], b.out[:])
		wanted := int32(maxReaders)
		if s.solo() {
			wanted = 1
		}
		if s.readers.Add(1) > wanted {
			if s.readers.Add(-1) == 0 { // the others have all taken a request meanwhile
				s.addWorker()
			}
			return
		}
	}
}

// waits reports whether a request may be expected to take long.
func waits(request *fuse.InHeader) bool {
	const fsync, fsyncDir = 20, 30
	return request.NodeId == controlID || request.Opcode == fsync || request.Opcode == fsyncDir
}

func (s *server) read(buffer []byte) (int, error) {
	if s.solo() && runtime.NumCPU() > 1 {
		s.spinner.await(s.device)
	}
	for {
		size, err := unix.Read(s.device, buffer)
		switch {
		case errors.Is(err, unix.EINTR), errors.Is(err, unix.ENOENT): // a request that its caller has given up
		case err == nil, errors.Is(err, unix.ENODEV), errors.Is(err, unix.ECONNABORTED), errors.Is(err, unix.EBADF):
			return size, err
		default: // only a hang-up is final: a lack of memory passes
			s.complain.Do(func() { s.log.Printf("read a request: %v", err) })
			time.Sleep(10 * time.Millisecond)
		}
	}
}

func (s *server) note(tid uint32) {
	count := s.requests.Add(1)
	if tid != 0 && s.caller.Swap(tid) != tid {
		s.newcomer.Store(count)
	}
	if !s.watching.Load() && s.watching.CompareAndSwap(false, true) {
		s.watch <- struct{}{}
	}
}

// watchForStalls adds a worker whenever all are held up. It sleeps while nothing is asked.
func (s *server) watchForStalls() {
	for range s.watch {
		for {
			seen := s.requests.Load()
			time.Sleep(stallAfter)
			if s.requests.Load() != seen {
				continue
			}
			s.addWorker()
			s.watching.Store(false)
			// A request that came just now has not woken this loop, unless it did so itself.
			if s.requests.Load() == seen || !s.watching.CompareAndSwap(false, true) {
				break
			}
		}
	}
}

func (s *server) answer(header *fuse.InHeader, request, out []byte) {
	size, status := 0, fuse.Status(unix.ESTALE)
	if !s.stale(header, request) {
		size, status = s.protocol.HandleRequest([][]byte{request}, [][]byte{out})
	}
	if !status.Ok() {
		size = len(appendHeader(out[:0], 0, -int32(status), header.Unique))
	}
	if size == 0 {
		return
	}
	// These mean that the caller, or the mount, has gone.
	if _, err := unix.Write(s.device, out[:size]); err != nil && !errors.Is(err, unix.ENOENT) && !errors.Is(err, unix.ENODEV) {
		s.log.Printf("answer a request of kind %d: %v", header.Opcode, err)
	}
}

func appendHeader(b []byte, bodySize int, code int32, unique uint64) []byte {
	b = binary.NativeEndian.AppendUint32(b, uint32(int(unsafe.Sizeof(fuse.OutHeader{}))+bodySize))
	return binary.NativeEndian.AppendUint64(binary.NativeEndian.AppendUint32(b, uint32(code)), unique)
}

// notify tells the kernel something. It fails only for what the kernel no longer has. It may wait,
// unkillably, for a request to be answered: see daemon.FreeStuck.
func (s *server) notify(kind int32, body []byte) {
	_, _ = unix.Write(s.device, append(appendHeader(nil, len(body), -kind, 0), body...))
}

// dropInode makes the kernel write a node's dirty pages, and forget its attributes and contents.
func (s *server) dropInode(id uint64) { s.dropRange(id, 0, 0) }

// dropAttributes makes the kernel forget a node's attributes. It never waits.
func (s *server) dropAttributes(id uint64) { s.dropRange(id, -1, 0) }

// dropRange is dropInode for length bytes from offset; 0 means to the end.
func (s *server) dropRange(id uint64, offset, length int64) {
	body, _ := binary.Append(nil, binary.NativeEndian, fuse.NotifyInvalInodeOut{Ino: id, Off: offset, Length: length})
	s.notify(fuse.NOTIFY_INVAL_INODE, body)
}

// dropName makes the kernel forget what a name is, or that it is absent.
func (s *server) dropName(l link) {
	body, _ := binary.Append(nil, binary.NativeEndian, fuse.NotifyInvalEntryOut{Parent: l.parent.id, NameLen: uint32(len(l.name))})
	s.notify(fuse.NOTIFY_INVAL_ENTRY, append(append(body, l.name...), 0))
}
