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
	"github.com/keepfs/keepfs/cmd/internal/run/toolstate"
)

// bwrapCommand returns the command line that runs argv in dir under bubblewrap, with more options
// after those of the policy.
func bwrapCommand(p policy, dir string, more, argv []string) ([]string, error) {
	bwrap, err := findProgram("bwrap")
	if err != nil {
		return nil, errors.New("bubblewrap is not installed")
	}
	// Process ids stay the machine's. It is the user namespace that closes /proc/PID/cwd of the shells
	// that stand in the bare folder.
	args := []string{bwrap, "--chdir", dir, bindOption(p, "/"), "/", "/", "--dev-bind", "/dev", "/dev"}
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
		if path != "/" && !proc.Within(path, "/proc") { // binding those again would uncover the kernel's settings
			args = append(args, bindOption(p, path), path, path)
		}
	}
	return slices.Concat(args, more, []string{"--"}, argv), nil
}

// coverOptions give the command its own folders for agents' daemons, so that neither side finds the
// other's, and its own copies of root's ssh settings. Bubblewrap reads those from the descriptors.
func coverOptions() (options []string, descriptors []int) {
	for _, dir := range resolve(toolstate.Daemons()...) {
		options = append(options, "--perms", "0700", "--tmpfs", dir)
	}
	if os.Getuid() == 0 {
		return options, nil
	}
	for path, content := range rootsSSHSettings() {
		fd, err := unix.MemfdCreate("ssh", 0)
		if err != nil {
			continue // ssh says what is wrong
		}
		descriptors = append(descriptors, fd)
		if n, _ := unix.Pwrite(fd, content, 0); n == len(content) {
			options = append(options, "--ro-bind-data", strconv.Itoa(fd), path)
		}
	}
	return options, descriptors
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
	attr.UidMappings, err = identityMap("/proc/self/uid_map")
	if err != nil {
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
