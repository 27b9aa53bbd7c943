//go:build linux

package sandbox

import (
	"encoding/gob"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// orders are the first message to a supervisor or an init.
type orders struct {
	Spec
	OwnGroup bool     // make the command a job of its own, in the terminal's foreground
	Granted  []string // what Landlock allows
	Shielded []int    // the processes that it may not signal
	Stderr   int      // the descriptor of the command's stderr
}

// request asks the init to pass a signal to the command.
type request struct {
	Signal     syscall.Signal
	Foreground bool // give it the terminal first
}

type stage int

const (
	starting stage = iota // the init is inside the sandbox, and from here on the command may have run
	refused               // the command did not run, for the reason in Problem
	started
	stopped
	ended
)

// update tells the process above what became of the command.
type update struct {
	Stage stage
	Outcome
}

// channel joins a process to its child. It closes when either dies, however that happens.
// Messages are gobs because JSON would mangle arguments that are not UTF-8.
type channel struct {
	socket *os.File
	*gob.Encoder
	*gob.Decoder
}

func newChannel(fd int) *channel {
	unix.CloseOnExec(fd)
	_ = unix.SetNonblock(fd, true) // lets Close interrupt a read
	socket := os.NewFile(uintptr(fd), "channel")
	return &channel{socket, gob.NewEncoder(socket), gob.NewDecoder(socket)}
}

// acceptOrders opens the channel that spawn named in arg.
func acceptOrders(arg string) (*channel, orders, error) {
	var o orders
	fd, err := strconv.Atoi(arg)
	if err != nil {
		return nil, o, err
	}
	parent := newChannel(fd)
	return parent, o, parent.Decode(&o)
}

// spawn starts a program with a channel, named in a last argument. The channel takes a
// free descriptor, not 3, so that what the user passed, as with <(…), reaches the command.
func spawn(argv []string, stderr int) (pid int, child *channel, err error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return 0, nil, err
	}
	defer unix.Close(ends[1])
	child = newChannel(ends[0])
	pid, err = syscall.ForkExec(argv[0], append(argv, strconv.Itoa(ends[1])), &syscall.ProcAttr{
		Dir: "/", Env: os.Environ(), Files: []uintptr{0, 1, uintptr(stderr)},
	})
	if err != nil {
		child.close()
		return 0, nil, &os.PathError{Op: "start", Path: argv[0], Err: err}
	}
	return pid, child, nil
}

// tell sends u upwards. If nobody listens, the reader of the channel finds out.
func (c *channel) tell(u update) { _ = c.Encode(u) }

// ask sends r downwards. If nobody listens, the reader of the channel finds out.
func (c *channel) ask(r request) { _ = c.Encode(r) }

func (c *channel) close() { c.socket.Close() }

// receive delivers the messages that arrive on c, until it closes.
func receive[T request | update](c *channel) <-chan T {
	messages := make(chan T)
	go func() {
		defer close(messages)
		for {
			var message T
			if c.Decode(&message) != nil {
				return
			}
			messages <- message
		}
	}()
	return messages
}

// dropInherited closes the descriptors that this process got from its parent, so that whoever
// reads the command's output is not kept waiting by a helper.
func dropInherited() {
	if null, err := unix.Open(os.DevNull, unix.O_RDWR|unix.O_CLOEXEC, 0); err == nil {
		for fd := range 3 {
			_ = unix.Dup3(null, fd, 0)
		}
		unix.Close(null)
	}
	proc.CloseInherited()
}
