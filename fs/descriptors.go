//go:build linux

package fs

import "golang.org/x/sys/unix"

// descriptorsForPrograms returns how many descriptors the daemon may hold on programs' behalf. The
// rest are a reserve, so that it can still keep, recover and answer when a program leaks files.
func descriptorsForPrograms() int {
	const reserve = 256
	limit := unix.Rlimit{Cur: 1024}
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit)
	all := int(min(limit.Cur, 1<<30))
	return max(all-reserve, all/2)
}

func (o *overlay) hasSpareDescriptor() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.files)+o.pins < o.maxDescriptors
}

// pin gives n the descriptor fd, or none if that is -1, and returns the one it had. The caller holds o.mu.
func (o *overlay) pin(n *node, fd int) (old int) {
	old, n.pinned = n.pinned, fd
	if old >= 0 {
		o.pins--
	}
	if fd >= 0 {
		o.pins++
	}
	return old
}
