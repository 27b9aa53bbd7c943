package proc

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

type lock struct {
	pid    int // -1 if it belongs to no one process
	device string
	inode  uint64
}

func locks() []lock {
	table, _ := os.ReadFile("/proc/locks")
	var all []lock
	for line := range strings.Lines(string(table)) {
		var l lock
		var number, kind, advisory, access string
		var major, minor int
		if n, _ := fmt.Sscanf(line, "%s %s %s %s %d %x:%x:%d", &number, &kind, &advisory, &access, &l.pid, &major, &minor, &l.inode); n == 8 {
			l.device = fmt.Sprintf("%d:%d", major, minor)
			all = append(all, l)
		}
	}
	return all
}

// HiddenLockers returns processes that hold a lock in dir, among those whose open files cannot be
// read, such as a database in a container. The kernel gives only their locks' inode numbers, so
// it searches dir from the top, for a bounded time: briefly for other users' processes, of which
// every system has some.
func HiddenLockers(dir string) Users {
	device, budget := "", 20*time.Millisecond
	for _, mount := range Mounts() {
		if Within(dir, mount.Dir) {
			device = mount.Device
		}
	}
	holders := map[uint64]Process{}
	for _, l := range locks() {
		if _, err := os.Readlink(file(l.pid, "exe")); l.device != device || !os.IsPermission(err) {
			continue
		}
		if p, alive := Find(l.pid); alive {
			holders[l.inode] = p
			if p.UID == os.Getuid() {
				budget = time.Second
			}
		}
	}
	deadline := time.Now().Add(budget)
	for queue := []string{dir}; len(holders) > 0 && len(queue) > 0; queue = queue[1:] {
		entries, _ := os.ReadDir(queue[0])
		for _, entry := range entries {
			if time.Now().After(deadline) {
				return nil
			}
			path := filepath.Join(queue[0], entry.Name())
			if entry.IsDir() {
				if !slices.Contains([]string{".git", "node_modules"}, entry.Name()) {
					queue = append(queue, path)
				}
			} else if info, err := entry.Info(); err == nil {
				if p, held := holders[info.Sys().(*syscall.Stat_t).Ino]; held {
					return Users{{Process: p, Shares: path}}
				}
			}
		}
	}
	return nil
}

func holdsLock(pid int, fd string) bool {
	info, _ := os.ReadFile(file(pid, "fdinfo/"+fd))
	return strings.Contains(string(info), "\nlock:")
}
