package daemon

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// readyMessage ends what the daemon says to Start: Opened.
const readyMessage = "ready: %q %d\n"

// Background is Serve in the process that Start has made. Its standard error goes to Start until
// it serves, and to a file from then on.
func Background(dir string, options Options) error {
	proc.CloseInherited()
	file, err := openLog() // before the mount, which may cover it
	if err != nil {
		return err
	}
	return Serve(dir, options, loggerFor(dir), func(opened Opened) {
		fmt.Fprintf(os.Stderr, readyMessage, opened.NewArchive, opened.Orphans) // Start may have been killed
		if err := unix.Dup3(int(file.Fd()), unix.Stderr, 0); err != nil {
			os.Stderr.Close()
		}
	})
}

func loggerFor(dir string) *log.Logger {
	return log.New(os.Stderr, text.Escape(dir)+": ", log.LstdFlags|log.Lmsgprefix)
}

func openLog() (*os.File, error) {
	const maxLog = 1 << 20
	path, flags := filepath.Join(config.StateDir(), "daemon.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND
	if info, err := os.Stat(path); err == nil && info.Size() > maxLog {
		flags |= os.O_TRUNC
	}
	_ = os.MkdirAll(filepath.Dir(path), 0o700) // if this fails, so does the next step
	if file, err := os.OpenFile(path, flags, 0o600); err == nil {
		return file, nil
	}
	return os.OpenFile(os.DevNull, os.O_WRONLY, 0) // no home folder is no reason not to mount
}
