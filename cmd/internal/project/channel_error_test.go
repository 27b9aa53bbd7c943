package project

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"reflect"
	"strings"
	"syscall"
	"testing"

	"github.com/keepfs/keepfs/journal"
)

// answeredBy returns a client whose first call gets what answer sends.
func answeredBy(t *testing.T, answer func(*wire) error) *Client {
	near, far := net.Pipe()
	go func() {
		defer func() { _ = far.Close() }()
		w := newWire(far)
		if err := errors.Join(w.decoder.Decode(new(string)), w.decoder.DecodeValue(reflect.Value{}), answer(w)); err != nil {
			t.Error(err)
		}
	}()
	return &Client{Dir: "/app", wire: newWire(near)}
}

func TestErrorsKeepTheirIdentityAcrossTheChannel(t *testing.T) {
	sent := errors.Join(fmt.Errorf("keep: %w", journal.ErrTooLarge), &fs.PathError{Op: "open", Path: "kept/1", Err: syscall.ENOENT},
		errors.New(journal.ErrBusy.Error()))
	_, err := method[none, none]{name: "any"}.call(answeredBy(t, func(w *wire) error { return w.fail(sent) }), false)
	if err == nil || err.Error() != sent.Error() {
		t.Fatalf("got %v", err)
	}
	for target, want := range map[error]bool{
		journal.ErrTooLarge: true, syscall.ENOENT: true, fs.ErrNotExist: true, journal.ErrBusy: false, fs.ErrPermission: false,
	} {
		if errors.Is(err, target) != want {
			t.Errorf("errors.Is(%q) is not %v", target, want)
		}
	}
}

func TestAnotherReleasesDaemonIsToldApart(t *testing.T) {
	type releasedReply struct{ Error string }
	for name, answer := range map[string]func(*wire) error{
		"older": func(w *wire) error { return errors.Join(w.encoder.Encode(releasedReply{"unknown"}), w.out.Flush()) },
		"newer": func(w *wire) error { return send(w, reply{}, protocol+1) },
	} {
		if err := answeredBy(t, answer).CheckVersion(); !errors.Is(err, ErrOtherVersion) || !strings.Contains(err.Error(), "keepfs mount") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if err := answeredBy(t, func(w *wire) error { return send(w, reply{}, protocol) }).CheckVersion(); err != nil {
		t.Error(err)
	}
}
