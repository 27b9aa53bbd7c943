package daemon

import (
	"bufio"
	"encoding/gob"
	"errors"
	"io"
	"reflect"
)

// A call is a method's name and its argument, in gob. It is answered by any number of replies
// with progress, then one without, then the result. net/rpc would do but for its reader, which
// keeps the mount busy.
//
// A daemon may be older than the command that calls it. Fields can be added freely; a method whose
// types change in any other way needs a new name.

// method is something that a command can ask of an archive.
type method[Argument, Result any] struct {
	name string
	run  func(*session, Argument) (Result, error)
}

// none is the argument or result of a method that needs none. Gob cannot send an empty struct.
type none bool

type reply struct {
	Working bool
	Done    int
	Error   string
}

type wire struct {
	out     *bufio.Writer
	encoder *gob.Encoder
	decoder *gob.Decoder
}

func newWire(conn io.ReadWriter) *wire {
	out := bufio.NewWriterSize(conn, 64<<10)
	return &wire{out, gob.NewEncoder(out), gob.NewDecoder(bufio.NewReaderSize(conn, 64<<10))}
}

func send[Head, Body any](w *wire, head Head, body Body) error {
	return errors.Join(w.encoder.Encode(head), w.encoder.Encode(body), w.out.Flush())
}

func (w *wire) progress(done int) {
	_ = errors.Join(w.encoder.Encode(reply{Working: true, Done: done}), w.out.Flush()) // the result will fail too
}

// call runs m here if the project is not mounted, and else in its daemon.
func (m method[Argument, Result]) call(c *Client, argument Argument) (result Result, err error) {
	if c.local != nil {
		return m.run(c.local, argument)
	}
	err = send(c.wire, m.name, argument)
	answer := reply{Working: true}
	for err == nil && answer.Working {
		answer = reply{}
		if err = c.wire.decoder.Decode(&answer); answer.Working && c.progress != nil {
			c.progress(answer.Done)
		}
	}
	if err == nil && answer.Error != "" {
		return result, errors.New(answer.Error)
	}
	if err == nil {
		err = c.wire.decoder.Decode(&result)
	}
	return result, explainDeath(c.Dir, err)
}

// handler is a method of any type.
type handler interface {
	is(name string) bool
	answer(*session) error
}

func (m method[Argument, Result]) is(name string) bool { return m.name == name }

func (m method[Argument, Result]) answer(s *session) error {
	var argument Argument
	if err := s.wire.decoder.Decode(&argument); err != nil {
		return err
	}
	result, err := m.run(s, argument)
	if err != nil {
		return s.wire.fail(err.Error())
	}
	return send(s.wire, reply{}, result)
}

func (w *wire) fail(message string) error {
	return errors.Join(w.encoder.Encode(reply{Error: message}), w.out.Flush())
}

// answerNext answers one call.
func (s *session) answerNext() error {
	var name string
	if err := s.wire.decoder.Decode(&name); err != nil {
		return err
	}
	for _, h := range handlers() {
		if h.is(name) {
			return h.answer(s)
		}
	}
	return errors.Join(s.wire.decoder.DecodeValue(reflect.Value{}),
		s.wire.fail("the project was mounted by another version of keepfs: unmount it and mount it again"))
}
