package inuse

import (
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"
	"syscall"
)

func find(files []*os.File) (pid int, name string, open bool) {
	if pid, locked := locker(files); locked {
		return pid, nameOf(pid), true
	}
	byName := map[string]identity{}
	for _, file := range files {
		if own, ok := identify(fmt.Sprint("/proc/self/fd/", file.Fd())); ok {
			byName[path.Base(own.path)] = own
		}
	}
	processes, _ := os.ReadDir("/proc")
	for _, process := range processes {
		pid, err := strconv.Atoi(process.Name())
		// A mount's daemon has files open only for other programs.
		if err == nil && pid != os.Getpid() && hasOpen(pid, byName) && nameOf(pid) != "keepfs" {
			return pid, nameOf(pid), true
		}
	}
	return 0, "", false
}

type identity struct {
	path          string
	device, inode uint64
}

func identify(link string) (identity, bool) {
	var st syscall.Stat_t
	target, err := os.Readlink(link)
	if err != nil || syscall.Stat(link, &st) != nil {
		return identity{}, false
	}
	return identity{target, st.Dev, st.Ino}, true
}

// hasOpen looks closer only at files of the right name, since others may be on a disk that hangs.
func hasOpen(pid int, byName map[string]identity) bool {
	folder := fmt.Sprintf("/proc/%d/fd/", pid)
	descriptors, _ := os.ReadDir(folder)
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(folder + descriptor.Name())
		wanted, named := byName[path.Base(target)]
		if !named {
			continue
		}
		// A container sees it under another path, and a program beneath a mount on another device.
		theirs, ok := identify(folder + descriptor.Name())
		if ok && theirs.inode == wanted.inode && (theirs.device == wanted.device || theirs.path == wanted.path) {
			return true
		}
	}
	return false
}

func nameOf(pid int) string {
	name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid))
	return strings.TrimSpace(string(name))
}
