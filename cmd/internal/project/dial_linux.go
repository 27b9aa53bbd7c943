package project

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/fs"
	"github.com/keepfs/keepfs/restore"
)

// Dial opens the project dir by way of its daemon. It fails with ErrNotMounted if there is none.
func Dial(dir string) (*Client, error) {
	if _, err := FindMount(dir); err != nil {
		return nil, err
	}
	return whileAnswering(dir, func() (*Client, error) { return connect(dir) })
}

func connect(dir string) (*Client, error) {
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
	c.Project = &restore.Project{Store: mountedStore{c}, Root: root, SetRef: git.RefSetter(dir)}
	return c, nil
}

// askDisk asks what the kernel never caches.
func askDisk(path string) { _ = unix.Statfs(path, new(unix.Statfs_t)) }
