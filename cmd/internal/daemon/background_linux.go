package daemon

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// readyMessage ends what the daemon says to Start: Opened.
const readyMessage = "ready: %q %d\n"

// Background is Serve in the process that Start has made. Its standard error goes to Start until
// it serves, and to a file from then on.
func Background(dir string, options Options) error {
	closeInherited()
	file, err := openLog() // before the mount, which may cover it
	if err != nil {
		return err
	}
	logger := log.New(os.Stderr, text.Escape(dir)+": ", log.LstdFlags|log.Lmsgprefix)
	return Serve(dir, options, logger, func(opened Opened) {
		fmt.Fprintf(os.Stderr, readyMessage, opened.NewArchive, opened.Orphans) // Start may have been killed
		if err := unix.Dup3(int(file.Fd()), unix.Stderr, 0); err != nil {
			os.Stderr.Close()
		}
	})
}

// closeInherited closes the files of whoever ran keepfs: a pipe's reader would wait for ever.
func closeInherited() {
	open, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range open {
		fd, _ := strconv.Atoi(entry.Name())
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); fd > unix.Stderr && err == nil && flags&unix.FD_CLOEXEC == 0 {
			unix.Close(fd)
		}
	}
}

func openLog() (*os.File, error) {
	const maxLog = 1 << 20
	path, flags := filepath.Join(config.StateDir(), "daemon.log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND
	if info, err := os.Stat(path); err == nil && info.Size() > maxLog {
		flags |= os.O_TRUNC
	}
	if file, err := os.OpenFile(path, flags, 0o600); err == nil {
		return file, nil
	}
	return os.OpenFile(os.DevNull, os.O_WRONLY, 0) // no home folder is no reason not to mount
}
