//go:build linux

package fs

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/journal"
)

// watcher reports changes made beneath the mount, by shells that were in the project before it.
type watcher struct {
	fd int
}

const (
	nameChanges = unix.FAN_CREATE | unix.FAN_DELETE | unix.FAN_MOVED_FROM | unix.FAN_MOVED_TO
	// Writes through a mapping show only when the file is closed.
	contentChanges = unix.FAN_MODIFY | unix.FAN_CLOSE_WRITE
)

// newWatcher returns nil where fanotify is missing, or would miss other machines' changes.
func newWatcher(root int) *watcher {
	const zfs = 0x2fc12fc1
	var disk unix.Statfs_t
	if unix.Fstatfs(root, &disk) != nil {
		return nil
	}
	switch uint32(disk.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.TMPFS_MAGIC,
		unix.F2FS_SUPER_MAGIC, unix.BCACHEFS_SUPER_MAGIC, zfs:
	default:
		return nil
	}
	fd, err := unix.FanotifyInit(unix.FAN_CLASS_NOTIF|unix.FAN_CLOEXEC|unix.FAN_NONBLOCK|unix.FAN_REPORT_DFID_NAME, unix.O_RDONLY)
	if err != nil {
		return nil
	}
	return &watcher{fd}
}

// watch returns the handle by which changes in the folder at at are reported, or "" if they will not be.
func (w *watcher) watch(at journal.Location) string {
	mask := uint64(nameChanges | contentChanges | unix.FAN_ATTRIB | unix.FAN_ONDIR | unix.FAN_EVENT_ON_CHILD)
	if unix.FanotifyMark(w.fd, unix.FAN_MARK_ADD|unix.FAN_MARK_DONT_FOLLOW|unix.FAN_MARK_ONLYDIR, mask, at.Dir, at.Name) != nil {
		return ""
	}
	handle, _, err := unix.NameToHandleAt(at.Dir, at.Name, 0)
	if err != nil {
		return ""
	}
	return string(handle.Bytes())
}

// change is a name in a folder that somebody else has touched. "." is the folder itself.
type change struct{ folder, name string }

// read waits a while for reports, and returns other processes' changes with their fanotify masks.
func (w *watcher) read(buffer []byte) (changes map[change]uint64, overflow bool, err error) {
	// Not through Go's poller, which every one of the daemon's own writes would wake.
	const recheck = 5000 // milliseconds
	_, _ = unix.Poll([]unix.PollFd{{Fd: int32(w.fd), Events: unix.POLLIN}}, recheck)
	changes = map[change]uint64{}
	order, self := binary.NativeEndian, uint32(os.Getpid())
	for n := len(buffer); n >= len(buffer)/2; {
		n, err = unix.Read(w.fd, buffer)
		if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR) {
			break
		} else if err != nil {
			return nil, false, err
		}
		for rest := buffer[:n]; len(rest) >= unix.FAN_EVENT_METADATA_LEN; rest = rest[order.Uint32(rest):] {
			mask, pid := order.Uint64(rest[8:]), order.Uint32(rest[20:])
			info := rest[order.Uint16(rest[6:]):order.Uint32(rest)]
			// After a header and the filesystem's id come the handle's length, type and bytes, then the name.
			const lengthAt, handleAt = 12, 20
			overflow = overflow || mask&unix.FAN_Q_OVERFLOW != 0
			if pid == self || len(info) < handleAt {
				continue
			}
			nameAt := handleAt + order.Uint32(info[lengthAt:])
			name, _, _ := bytes.Cut(info[nameAt:], []byte{0})
			changes[change{string(info[handleAt:nameAt]), string(name)}] |= mask
		}
	}
	return changes, overflow, nil
}
