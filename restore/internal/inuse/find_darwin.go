package inuse

import (
	"context"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// find asks lsof, which comes with macOS: the calls that it makes would need C.
func find(files []*os.File) (pid int, name string, open bool) {
	args := []string{"-w", "-Fpc", "--"}
	for _, file := range files {
		if path := pathOf(file); path != "" {
			args = append(args, path)
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	var fields []byte
	if len(args) > 3 {
		fields, _ = exec.CommandContext(ctx, "/usr/sbin/lsof", args...).Output() // it fails if any one is not open
	}
	for line := range strings.Lines(string(fields)) {
		switch value := strings.TrimSpace(line[1:]); {
		case line[0] == 'p':
			pid, _ = strconv.Atoi(value)
		case line[0] == 'c' && pid != os.Getpid():
			return pid, value, true
		}
	}
	pid, open = locker(files)
	return pid, "", open
}

func pathOf(file *os.File) string {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	path := new([unix.PathMax]byte)
	pinner.Pin(path)
	if _, err := unix.FcntlInt(file.Fd(), unix.F_GETPATH, int(uintptr(unsafe.Pointer(path)))); err != nil {
		return ""
	}
	return unix.ByteSliceToString(path[:])
}
