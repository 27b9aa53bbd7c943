//go:build linux

package sandbox

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// bwrapCommand returns the command line that runs an init under bubblewrap.
func bwrapCommand(p policy, init []string) ([]string, error) {
	bwrap, err := findProgram("bwrap")
	if err != nil {
		return nil, errors.New("bubblewrap is not installed")
	}
	// The process namespace hides the daemon, and the shells whose /proc/PID/cwd is the bare folder.
	args := []string{
		bwrap, "--unshare-pid", "--as-pid-1", "--chdir", "/",
		bindOption(p, "/"), "/", "/", "--dev-bind", "/dev", "/dev",
	}
	if os.Getuid() == 0 {
		// The init needs root's powers for lockMounts. For root, bubblewrap covers parts of /proc, and
		// the kernel then refuses a nested bubblewrap its own unless a whole one is mounted somewhere.
		// So one goes underneath, where no path leads.
		args = append(args, "--cap-add", "ALL", "--tmpfs", "/proc", "--bind", "/proc", "/proc/whole")
	}
	args = append(args, "--proc", "/proc")

	disks, _ := devices()
	for _, disk := range disks {
		if unix.Access(disk, unix.W_OK) == nil {
			args = append(args, "--ro-bind", os.DevNull, disk)
		}
	}
	for _, path := range slices.Sorted(slices.Values(slices.Concat(p.Writable, p.ReadOnly))) {
		if path != "/" && !proc.Within(path, "/proc") { // binding those again would bring back the host's /proc
			args = append(args, bindOption(p, path), path, path)
		}
	}
	return slices.Concat(args, []string{"--"}, init), nil
}

func bindOption(p policy, path string) string {
	switch {
	case !p.allows(path):
		return "--ro-bind"
	case proc.Within(path, "/dev"):
		return "--dev-bind"
	}
	return "--bind"
}

// lockMounts starts root's command in a user namespace with the same users. There it may still do
// anything to files and start a bubblewrap of its own, but cannot undo the mounts that it inherits.
func lockMounts(attr *syscall.SysProcAttr) (err error) {
	// Root could delete /dev/null. Bubblewrap's --remount-ro would disable the devices as well.
	if err := unix.Mount("", "/dev", "", unix.MS_REMOUNT|unix.MS_BIND|unix.MS_RDONLY|unix.MS_NOSUID, ""); err != nil {
		return fmt.Errorf("cannot make /dev read-only: %w", err)
	}
	attr.Cloneflags = unix.CLONE_NEWUSER | unix.CLONE_NEWNS
	groups, _ := os.ReadFile("/proc/self/setgroups")
	attr.GidMappingsEnableSetgroups = string(groups) == "allow\n"
	if attr.UidMappings, err = identityMap("/proc/self/uid_map"); err != nil {
		return err
	}
	attr.GidMappings, err = identityMap("/proc/self/gid_map")
	return err
}

// identityMap maps every id that exists here to itself. A container may have only some.
func identityMap(file string) ([]syscall.SysProcIDMap, error) {
	table, err := os.ReadFile(file)
	var ranges []syscall.SysProcIDMap
	for fields := range slices.Chunk(strings.Fields(string(table)), 3) {
		first, _ := strconv.Atoi(fields[0])
		size, _ := strconv.Atoi(fields[2])
		ranges = append(ranges, syscall.SysProcIDMap{ContainerID: first, HostID: first, Size: size})
	}
	return ranges, err
}
