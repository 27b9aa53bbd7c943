//go:build linux

package sandbox

import (
	"crypto/rand"
	"encoding/gob"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// Archives are read-only in a sandbox, or the command could destroy them. So keepfs's own commands
// there ask the supervisor to run them, in a second sandbox where the archives are writable too.

// socketVariable names the supervisor's socket, which is abstract, so that no rm can take it.
const socketVariable = "KEEPFS_RUN_SOCKET"

// forwarded is a command line of keepfs's. Its standard files come before it, with a single byte.
type forwarded struct {
	Args, Env []string
	Dir       string
}

// Forward has the supervisor run keepfs with args and this process's standard files, if it can be reached.
func Forward(args []string) (status int, ok bool) {
	address := os.Getenv(socketVariable)
	if address == "" {
		return 0, false
	}
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: address})
	if err != nil {
		return 0, false
	}
	defer func() { _ = conn.Close() }()
	dir, _ := os.Getwd() // the command makes do with $PWD if it is gone
	_, _, err = conn.WriteMsgUnix([]byte{0}, unix.UnixRights(0, 1, 2), nil)
	if err != nil || gob.NewEncoder(conn).Encode(forwarded{args, os.Environ(), dir}) != nil {
		return 0, false
	}
	if gob.NewDecoder(conn).Decode(&status) != nil {
		fmt.Fprintln(os.Stderr, "keepfs: the run ended before this command did")
		return 1, true
	}
	return status, true
}

func listenForCommands() (*net.UnixListener, error) {
	return net.ListenUnix("unix", &net.UnixAddr{Name: "@keepfs-run-" + rand.Text()})
}

// serveCommands answers Forward until the listener is closed.
func serveCommands(listener *net.UnixListener, spec Spec) {
	for {
		conn, err := listener.AcceptUnix()
		if err != nil {
			return
		}
		go func() {
			defer func() { _ = conn.Close() }()
			if isOwnUser(conn) {
				serveCommand(conn, spec)
			}
		}()
	}
}

func isOwnUser(conn *net.UnixConn) (own bool) {
	raw, err := conn.SyscallConn()
	return err == nil && raw.Control(func(fd uintptr) {
		peer, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED)
		own = err == nil && int(peer.Uid) == os.Getuid()
	}) == nil && own
}

func serveCommand(conn *net.UnixConn, spec Spec) {
	files := receiveFiles(conn)
	for _, file := range files {
		defer file.Close()
	}
	var request forwarded
	if len(files) != 3 || gob.NewDecoder(conn).Decode(&request) != nil {
		return
	}
	command, err := startBeside(spec, request, files)
	status := 1
	if err != nil {
		fmt.Fprintln(files[2], "keepfs: cannot reach the archive from the sandbox:", text.Escape(err.Error()))
	} else {
		go func() {
			_, _ = conn.Read(make([]byte, 1)) // returns once the caller has gone
			_ = command.Process.Kill()
		}()
		_ = command.Wait() // its state says how it ended
		status = command.ProcessState.ExitCode()
	}
	_ = gob.NewEncoder(conn).Encode(status)
}

func receiveFiles(conn *net.UnixConn) (files []*os.File) {
	control := make([]byte, unix.CmsgSpace(3*4))
	_, size, _, _, err := conn.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil
	}
	messages, _ := unix.ParseSocketControlMessage(control[:size])
	for _, message := range messages {
		descriptors, _ := unix.ParseUnixRights(&message)
		for _, fd := range descriptors {
			files = append(files, os.NewFile(uintptr(fd), "forwarded"))
		}
	}
	return files
}

func startBeside(spec Spec, request forwarded, files []*os.File) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	spec.Archives = nil
	p := newPolicy(spec, config.DataDir(), config.StateDir())
	dir := slices.Concat(resolve(request.Dir), []string{"/"})[0]
	argv := append([]string{self}, request.Args...)
	if spec.Sandbox == Bwrap {
		argv, err = bwrapCommand(p, dir, nil, argv)
		if err != nil {
			return nil, err
		}
	}
	command := exec.Command(argv[0], argv[1:]...)
	command.Dir, command.Env = dir, SetVariable(request.Env, socketVariable, "")
	command.Stdin, command.Stdout, command.Stderr = files[0], files[1], files[2]
	switch spec.Sandbox {
	case Bwrap:
		return command, command.Start()
	case Landlock:
		granted, _ := landlockPaths(p, spec.Protected)
		return command, confine(func() error { return enterLandlock(granted) }, command.Start)
	}
	return nil, errors.New("there is no sandbox")
}
