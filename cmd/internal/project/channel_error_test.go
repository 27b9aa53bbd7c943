package project

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"runtime"
	"syscall"
	"testing"

	"github.com/keepfs/keepfs/journal"
)

func TestErrorsKeepTheirIdentityAcrossTheChannel(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux has a daemon")
	}
	sent := errors.Join(fmt.Errorf("keep: %w", journal.ErrTooLarge), &fs.PathError{Op: "open", Path: "kept/1", Err: syscall.ENOENT}, ErrOtherVersion)
	type releasedReply struct{ Error string }
	for name, fail := range map[string]func(*wire) error{
		"this daemon":   func(w *wire) error { return w.fail(sent) },
		"the release's": func(w *wire) error { return errors.Join(w.encoder.Encode(releasedReply{sent.Error()}), w.out.Flush()) },
	} {
		t.Run(name, func(t *testing.T) {
			near, far := net.Pipe()
			go func() {
				defer func() { _ = far.Close() }()
				w := newWire(far)
				if err := errors.Join(w.decoder.Decode(new(string)), w.decoder.Decode(new(none)), fail(w)); err != nil {
					t.Error(err)
				}
			}()
			_, err := method[none, none]{name: "any"}.call(&Client{wire: newWire(near)}, false)
			if err == nil || err.Error() != sent.Error() {
				t.Fatalf("got %v", err)
			}
			for target, want := range map[error]bool{
				journal.ErrTooLarge: true, syscall.ENOENT: true, fs.ErrNotExist: true, ErrOtherVersion: true,
				journal.ErrBusy: false, fs.ErrPermission: false,
			} {
				if errors.Is(err, target) != want {
					t.Errorf("errors.Is(%q) is not %v", target, want)
				}
			}
		})
	}
}
