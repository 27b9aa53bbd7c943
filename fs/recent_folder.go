//go:build linux

package fs

import (
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

// folderLasts is how long a folder counts as being where it was found. One file's requests come
// closer together than that, and a move beneath the mount takes longer to be reported.
const folderLasts = time.Millisecond

// openFolder is an O_PATH descriptor of a folder.
type openFolder struct {
	node  *node
	fd    int
	found time.Time
}

// recentFolder holds the folder that the last request was about, unless one is using it.
type recentFolder struct{ idle atomic.Pointer[openFolder] }

// keep closes the folder that it had, and holds folder, which may be nil.
func (r *recentFolder) keep(folder *openFolder) { r.idle.Swap(folder).close() }

func (f *openFolder) close() {
	if f != nil {
		unix.Close(f.fd)
	}
}

// takeFolder opens dir. The caller hands it to o.recent.keep afterwards.
func (o *overlay) takeFolder(dir *node) (*openFolder, error) {
	folder := o.recent.idle.Swap(nil)
	if folder != nil && folder.node == dir && time.Since(folder.found) < folderLasts {
		return folder, nil
	}
	folder.close()
	o.paths.RLock()
	defer o.paths.RUnlock()
	found := time.Now()
	fd, err := o.open(dir, unix.O_PATH|unix.O_DIRECTORY, new(unix.Stat_t))
	return &openFolder{dir, fd, found}, err
}
