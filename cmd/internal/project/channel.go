package project

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"reflect"
	"syscall"

	"github.com/keepfs/keepfs/cmd/internal/text"
)

// A call is a method's name and its argument, in gob. It is answered by any number of replies
// with progress, then one without, then the result. net/rpc would do but for its reader, which
// keeps the mount busy.

// protocol goes up whenever a call changes its types or its meaning. A command works only with a
// daemon of its own number, except that "info" and "leave", which an unmount needs, never change.
const protocol = 2

var getProtocol = newMethod("protocol", func(*conversation, none) (int, error) { return protocol, nil })

// ErrOtherVersion means that a project's daemon keeps what is destroyed, but cannot answer this program.
var ErrOtherVersion = errors.New("is mounted by another version of keepfs")

// CheckVersion fails with ErrOtherVersion if c's daemon is another release's.
func (c *Client) CheckVersion() error {
	theirs, err := getProtocol.call(c, false)
	if _, refused := errors.AsType[*remoteError](err); refused || err == nil && theirs != protocol {
		return fmt.Errorf("%[1]s %[2]w, which still keeps what is destroyed there. To use this one, mount it again:\n"+
			"  cd / && keepfs unmount %[1]s && keepfs mount %[1]s", text.Quote(c.Dir), ErrOtherVersion)
	}
	return err
}

// dialCurrent is Dial with CheckVersion.
func dialCurrent(dir string) (*Client, error) {
	client, err := Dial(dir)
	if err != nil {
		return nil, err
	}
	if err := client.CheckVersion(); err != nil {
		return nil, errors.Join(err, client.Close())
	}
	return client, nil
}

// method is something that a command can ask of an archive.
type method[Argument, Result any] struct {
	name string
	run  func(*conversation, Argument) (Result, error)
}

// none is the argument or result of a method that needs none. Gob cannot send an empty struct.
type none bool

type reply struct {
	Working   bool
	Done      int
	Error     string
	Number    syscall.Errno // these two are as in remoteError
	Sentinels []int
}

type wire struct {
	out     *bufio.Writer
	encoder *gob.Encoder
	decoder *gob.Decoder
	silent  error // a call was given up, and its answer may yet come
}

func newWire(conn io.ReadWriter) *wire {
	out := bufio.NewWriterSize(conn, 64<<10)
	return &wire{out: out, encoder: gob.NewEncoder(out), decoder: gob.NewDecoder(bufio.NewReaderSize(conn, 64<<10))}
}

func send[Head, Body any](w *wire, head Head, body Body) error {
	return errors.Join(w.encoder.Encode(head), w.encoder.Encode(body), w.out.Flush())
}

func (w *wire) progress(done int) {
	_ = errors.Join(w.encoder.Encode(reply{Working: true, Done: done}), w.out.Flush()) // the result will fail too
}

// call runs m here if the project is not mounted, and else in its daemon.
func (m method[Argument, Result]) call(c *Client, argument Argument) (Result, error) {
	if c.local != nil {
		return m.run(c.local, argument)
	}
	progress := c.progress
	return overWire(c, func(w *wire) (Result, error) { return m.exchange(w, argument, progress) })
}

// overWire has talk make one call to c's daemon, and explains a daemon that is silent or dead.
func overWire[Result any](c *Client, talk func(*wire) (Result, error)) (result Result, err error) {
	if c.wire.silent != nil {
		return result, c.wire.silent
	}
	result, err = whileAnswering(c.Dir, func() (Result, error) { return talk(c.wire) })
	if _, silent := errors.AsType[*SilentError](err); silent {
		c.wire.silent = err
	}
	if _, remote := errors.AsType[*remoteError](err); remote {
		return result, err
	}
	return result, explainDeath(c.Dir, err)
}

func (m method[Argument, Result]) exchange(w *wire, argument Argument, progress func(int)) (result Result, err error) {
	if err := send(w, m.name, argument); err != nil {
		return result, err
	}
	return receive[Result](w, progress)
}

func receive[Result any](w *wire, progress func(int)) (result Result, err error) {
	answer := reply{Working: true}
	for err == nil && answer.Working {
		answer = reply{}
		err = w.decoder.Decode(&answer)
		if answer.Working && progress != nil {
			progress(answer.Done)
		}
	}
	if err == nil && answer.Error != "" {
		return result, &remoteError{answer.Error, answer.Number, answer.Sentinels}
	}
	if err == nil {
		err = w.decoder.Decode(&result)
	}
	return result, err
}

func (m method[Argument, Result]) answer(s *conversation) error {
	var argument Argument
	if err := s.wire.decoder.Decode(&argument); err != nil {
		return err
	}
	result, err := m.run(s, argument)
	if err != nil {
		return s.wire.fail(err)
	}
	return send(s.wire, reply{}, result)
}

func (w *wire) fail(err error) error {
	remote := newRemoteError(err)
	return errors.Join(w.encoder.Encode(reply{Error: remote.Message, Number: remote.Number, Sentinels: remote.Sentinels}), w.out.Flush())
}

// answerNext answers one call.
func (s *conversation) answerNext() error {
	var name string
	if err := s.wire.decoder.Decode(&name); err != nil {
		return err
	}
	if answer, known := methods[name]; known {
		return answer(s)
	}
	return errors.Join(s.wire.decoder.DecodeValue(reflect.Value{}), s.wire.fail(errors.ErrUnsupported))
}
