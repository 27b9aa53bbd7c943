//go:build linux

package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/cmd/internal/text"
)

// execError is a command that cannot be run, through no fault of the sandbox.
type execError struct {
	name string
	err  error
}

func (e *execError) Error() string {
	if e.status() == 127 {
		return text.Quote(e.name) + ": command not found"
	}
	return fmt.Sprintf("cannot run %s: %v", text.Quote(e.name), e.err)
}

// status is what a shell would exit with.
func (e *execError) status() int {
	if errors.Is(e.err, unix.ENOENT) {
		return 127
	}
	return 126
}

// startCommand starts the command as a child of the init.
func startCommand(o orders) (pid int, err error) {
	// Entering by path puts the command above the mount, wherever the user's shell stands.
	if err := os.Chdir(o.Dir); err != nil {
		return 0, &execError{o.Argv[0], errors.New(err.Error())}
	}
	defer func() { _ = os.Chdir("/") }()
	path, err := findProgram(o.Argv[0])
	if err != nil {
		return 0, &execError{o.Argv[0], err}
	}

	unix.CloseOnExec(o.Stderr)
	attr := &syscall.ProcAttr{
		Env: o.Env, Files: []uintptr{0, 1, uintptr(o.Stderr)}, Sys: &syscall.SysProcAttr{Foreground: o.OwnGroup},
	}
	start := func() error {
		pid, err = syscall.ForkExec(path, o.Argv, attr)
		if errors.Is(err, unix.ENOEXEC) { // a script without a #! line
			pid, err = syscall.ForkExec("/bin/sh", slices.Concat([]string{"sh", path}, o.Argv[1:]), attr)
		}
		switch {
		case err == nil:
			return nil
		case attr.Sys.Cloneflags != 0 && slices.Contains([]error{unix.EPERM, unix.ENOSPC, unix.EINVAL}, err):
			return fmt.Errorf("cannot create a user namespace: %w", err)
		}
		return &execError{o.Argv[0], err}
	}

	if o.Sandbox == Off {
		err = start()
		return pid, err
	}
	err = confine(func() error {
		if err := shield(append(o.Shielded, os.Getpid())); err != nil {
			return fmt.Errorf("cannot filter signals: %w", err)
		}
		switch {
		case o.Sandbox == Landlock:
			return enterLandlock(slices.Concat(o.Granted, redirectedOutput()))
		case os.Getuid() == 0:
			return lockMounts(attr.Sys)
		}
		return nil
	}, start)
	return pid, err
}

// confine calls restrict and then start, on a thread that ends with them. So what start starts is
// restricted, and the rest of this process is not.
func confine(restrict, start func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == unix.Getpid() { // the main thread never ends
			defer runtime.UnlockOSThread()
			done <- confine(restrict, start)
			return
		}
		err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
		if err == nil {
			err = restrict()
		}
		if err == nil {
			err = start()
		}
		done <- err
	}()
	return <-done
}

// findProgram searches PATH as execvp does. Unlike exec.LookPath it has a default for PATH, and tells
// a file that is not executable from none.
func findProgram(name string) (string, error) {
	if strings.Contains(name, "/") {
		return name, nil
	}
	search, ok := os.LookupEnv("PATH")
	if !ok {
		search = "/usr/local/bin:/usr/bin:/bin"
	}
	missing := unix.ENOENT
	for dir := range strings.SplitSeq(search, ":") {
		path := filepath.Join(dir, name)
		if info, err := os.Stat(path); err != nil || info.IsDir() {
			continue
		}
		if unix.Access(path, unix.X_OK) == nil {
			return path, nil
		}
		missing = unix.EACCES
	}
	return "", missing
}
