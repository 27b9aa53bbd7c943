package proc

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// GroupOf returns the process group of the thread tid, or -1 if it is gone.
func GroupOf(tid int) int {
	group, _ := unix.Getpgid(tid)
	return group
}

// Device returns the major:minor of path's filesystem. It does not ask a FUSE daemon, and so
// works on a dead mount, and in the daemon itself.
func Device(path string) string {
	var st unix.Statx_t
	if unix.Statx(unix.AT_FDCWD, path, unix.AT_STATX_DONT_SYNC, 0, &st) != nil {
		return ""
	}
	return fmt.Sprintf("%d:%d", st.Dev_major, st.Dev_minor)
}

// Above returns the other processes that are using the mount m.
func Above(m Mount) Users {
	return search{m.Dir, func(device string) bool { return device == m.Device }, true}.run()
}

// Beneath returns the other processes that are using the bare folder dir, which is mounted on
// the given device or, if that is "", not at all. Unless thorough, it may miss those that only
// have a file open. The daemon is none of them, whatever its program is called.
func Beneath(dir, mountDevice string, thorough bool) Users {
	users := search{dir, func(device string) bool { return device != mountDevice && device != "" }, thorough}.run()
	for _, mount := range Mounts() {
		if mount.Dir == dir && len(users) > 0 {
			daemon, _ := Daemon(mount)
			users = slices.DeleteFunc(users, func(user User) bool { return user.PID == daemon.PID })
		}
	}
	return users
}

type search struct {
	dir      string
	onDevice func(string) bool
	allFiles bool
}

func (s search) run() Users {
	entries, _ := os.ReadDir("/proc")
	lockers := map[int]bool{}
	for _, lock := range locks() {
		lockers[lock.pid] = true
	}
	var users Users
	var mu sync.Mutex
	var group sync.WaitGroup
	const workers = 4
	for share := range slices.Chunk(entries, len(entries)/workers+1) {
		group.Go(func() {
			for _, entry := range share {
				pid, err := strconv.Atoi(entry.Name())
				if err != nil || pid == os.Getpid() {
					continue
				}
				if user, uses := s.inspect(pid, s.allFiles || lockers[pid] || lockers[-1]); uses {
					if p, alive := Find(pid); alive {
						mu.Lock()
						user.Process = p
						users = append(users, user)
						mu.Unlock()
					}
				}
			}
		})
	}
	group.Wait()
	slices.SortFunc(users, func(a, b User) int { return a.PID - b.PID })
	return users
}

// target returns where one of a process's links in /proc leads, if that is in the folder.
func (s search) target(link string) (string, bool) {
	path, err := os.Readlink(link)
	return path, err == nil && Within(strings.TrimSuffix(path, " (deleted)"), s.dir) && s.onDevice(Device(link))
}

func (s search) inspect(pid int, files bool) (user User, uses bool) {
	if _, err := os.Readlink(file(pid, "exe")); err != nil {
		return user, false // another user's, or the kernel's
	}
	_, uses = s.target(file(pid, "cwd"))
	// /proc/locks names whoever took a lock, which for a script is flock(1), long gone. Browsers and
	// their like have too many files to look at on that chance.
	const few = 32
	if descriptors, _ := os.ReadDir(file(pid, "fd")); files || uses || len(descriptors) <= few {
		for _, fd := range descriptors {
			if path, inside := s.target(file(pid, "fd/"+fd.Name())); inside {
				uses = true
				// A lock on the folder itself is keepfs's own.
				if holdsLock(pid, fd.Name()) && path != s.dir {
					user.Shares = path
				}
				if link, err := fd.Info(); err == nil && link.Mode()&0o200 != 0 {
					user.Writes = append(user.Writes, path)
				}
			}
		}
	}
	maps, _ := os.ReadFile(file(pid, "maps"))
	if !strings.Contains(string(maps), " "+s.dir+"/") {
		return user, uses
	}
	for line := range strings.Lines(string(maps)) {
		head, rest, inside := strings.Cut(strings.TrimSpace(line), " "+s.dir+"/")
		var addresses, perms, offset string
		var major, minor int
		if n, _ := fmt.Sscanf(head, "%s %s %s %x:%x", &addresses, &perms, &offset, &major, &minor); !inside || n < 5 {
			continue
		}
		if s.onDevice(fmt.Sprintf("%d:%d", major, minor)) {
			uses = true
			if perms[1] == 'w' && perms[3] == 's' && !strings.HasSuffix(rest, " (deleted)") {
				user.Shares = s.dir + "/" + rest
			}
		}
	}
	return user, uses
}

// CloseInherited closes the files that this process got from its parent, except the standard ones: a
// pipe's reader would wait for them.
func CloseInherited() {
	open, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range open {
		fd, _ := strconv.Atoi(entry.Name())
		// Whatever Go opened is close-on-exec.
		if flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0); fd > unix.Stderr && err == nil && flags&unix.FD_CLOEXEC == 0 {
			unix.Close(fd)
		}
	}
}
