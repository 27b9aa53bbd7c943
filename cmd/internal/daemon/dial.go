//go:build linux

package daemon

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/fs"
	"github.com/keepfs/keepfs/restore"
)

// DeadError means that a project is mounted, but its daemon is gone.
type DeadError struct{ Dir string }

func (e *DeadError) Error() string {
	dir := text.Quote(e.Dir)
	return fmt.Sprintf("the mount of %s is dead: its daemon has stopped serving it, so programs cannot use it. Its files are safe.\n"+
		"To go on: keepfs mount %s, then cd . in each shell there", dir, dir)
}

func explainDeath(dir string, err error) error {
	if errors.Is(err, unix.ENOTCONN) || errors.Is(err, unix.ECONNABORTED) || errors.Is(err, unix.EPIPE) {
		return &DeadError{dir}
	}
	return err
}

func mountOf(dir string) (proc.Mount, bool) {
	mount, ok := proc.KeepfsMount(dir)
	return mount, ok && mount.Dir == dir
}

func dial(dir string) (*Client, error) {
	if _, mounted := mountOf(dir); !mounted {
		return nil, ErrNotMounted
	}
	conn, err := fs.Dial(dir)
	if errors.Is(err, unix.ENOENT) {
		return nil, ErrNotMounted // just now
	} else if errors.Is(err, unix.EACCES) {
		return nil, fmt.Errorf("%s was mounted by another user: run keepfs as that user", text.Quote(dir))
	} else if err != nil {
		return nil, explainDeath(dir, err)
	}
	root, err := unix.Open(dir, unix.O_PATH|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		conn.Close()
		return nil, &os.PathError{Op: "open", Path: dir, Err: err}
	}
	c := &Client{Dir: dir, conn: conn, wire: newWire(conn)}
	c.Project = &restore.Project{Store: mountedStore{c}, Root: root}
	return c, nil
}
