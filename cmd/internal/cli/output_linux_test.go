package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// openTerminal returns a terminal, and a function that closes it and returns all that it was sent.
func openTerminal(t *testing.T) (*os.File, func() string) {
	t.Helper()
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { screen.Close() })
	if err := unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0); err != nil {
		t.Fatal(err)
	}
	number, err := unix.IoctlGetInt(int(screen.Fd()), unix.TIOCGPTN)
	if err != nil {
		t.Fatal(err)
	}
	terminal, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Fatal(err)
	}
	return terminal, func() string {
		terminal.Close()
		sent, _ := io.ReadAll(screen) // a closed terminal ends in EIO
		return string(sent)
	}
}

func TestLongWorkShowsProgressOnlyOnATerminal(t *testing.T) {
	work := func(stderr io.Writer) {
		show, wipe := (&app{stderr: stderr}).progress("Restoring")
		time.Sleep(progressDelay + time.Millisecond)
		show(50, 200)
		wipe()
	}
	terminal, sent := openTerminal(t)
	work(terminal)
	if got, want := sent(), "\rRestoring: 50 of 200 (25%)\x1b[K\r\x1b[K"; got != want {
		t.Errorf("a terminal got %q, not %q", got, want)
	}
	var piped strings.Builder
	if work(&piped); piped.Len() > 0 {
		t.Errorf("a pipe got %q", piped.String())
	}
}
