package proc

import (
	"os"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

// Daemon returns the process that serves m. It does not ask that process.
func Daemon(m Mount) (Process, bool) {
	for _, pid := range rootLockers(m, locks) {
		if locksBeneath(pid, m) {
			return Find(pid)
		}
	}
	return Process{}, false
}

// StuckMounts returns the keepfs mounts whose folder beneath is locked by a thread that has been
// killed, but has not ended.
func StuckMounts() []Mount {
	allLocks := sync.OnceValue(locks) // the kernel is slow to list them
	return slices.DeleteFunc(Mounts(), func(m Mount) bool {
		return !slices.ContainsFunc(rootLockers(m, allLocks), func(pid int) bool { return killedBeneath(pid, m) })
	})
}

// rootLockers returns the processes that may hold the lock on the folder beneath a keepfs mount.
func rootLockers(m Mount, allLocks func() []lock) (pids []int) {
	var root unix.Statx_t // the mount shows the folder's own inode number
	if !m.IsProject() || unix.Statx(unix.AT_FDCWD, m.Dir, unix.AT_STATX_DONT_SYNC, unix.STATX_INO, &root) != nil {
		return nil
	}
	for _, l := range allLocks() {
		// Until the daemon has been asked about it, the kernel has the root as inode 1, or 0.
		if l.inode == root.Ino || root.Ino <= 1 {
			pids = append(pids, l.pid)
		}
	}
	return pids
}

func killedBeneath(pid int, m Mount) bool {
	threads, _ := os.ReadDir(file(pid, "task"))
	return slices.ContainsFunc(threads, func(thread os.DirEntry) bool {
		tid, _ := strconv.Atoi(thread.Name())
		p, _ := Find(tid)
		return p.killed && locksBeneath(tid, m)
	})
}

func locksBeneath(tid int, m Mount) bool {
	descriptors, _ := os.ReadDir(file(tid, "fd"))
	return slices.ContainsFunc(descriptors, func(fd os.DirEntry) bool {
		link := file(tid, "fd/"+fd.Name())
		path, _ := os.Readlink(link)
		return path == m.Dir && Device(link) != m.Device && holdsLock(tid, fd.Name())
	})
}
