//go:build linux

package fs

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/sys/unix"
)

// The kernel checks permissions, which lets it cache lookups and listings.
const mountOptions = "default_permissions"

// Fusermount returns the path of the program by which ordinary users mount and unmount.
func Fusermount() (string, error) {
	for _, name := range []string{"fusermount3", "/bin/fusermount3", "fusermount"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("fusermount3 is missing: install it with 'sudo apt install fuse3', or your system's equivalent")
}

// attach mounts a FUSE filesystem on dir, which is open as bare, and returns its device.
func attach(dir string, bare int, allowOther bool) (int, error) {
	options := mountOptions
	if allowOther {
		options += ",allow_other"
	}
	if os.Geteuid() != 0 {
		return attachAsUser(dir, options)
	}
	var disk unix.Statfs_t
	if err := unix.Fstatfs(bare, &disk); err != nil {
		return -1, err
	}
	device, err := unix.Open("/dev/fuse", unix.O_RDWR|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	options += fmt.Sprintf(",fd=%d,rootmode=%o,user_id=0,group_id=%d", device, unix.S_IFDIR, os.Getegid())
	flags := uintptr(disk.Flags) & (unix.MS_NOSUID | unix.MS_NODEV | unix.MS_NOEXEC)
	if err := unix.Mount("keepfs", dir, "fuse.keepfs", flags, options); err != nil {
		unix.Close(device)
		return -1, err
	}
	return device, nil
}

// attachAsUser has fusermount3 do the mounting, and send the device back over a socket.
func attachAsUser(dir, options string) (int, error) {
	program, err := Fusermount()
	if err != nil {
		return -1, err
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	defer unix.Close(pair[0])
	theirs := os.NewFile(uintptr(pair[1]), "socket")
	command := exec.Command(program, "-o", options+",fsname=keepfs,subtype=keepfs", "--", dir)
	command.Env, command.ExtraFiles = []string{"_FUSE_COMMFD=3"}, []*os.File{theirs}
	output, err := command.CombinedOutput()
	theirs.Close()
	if err != nil {
		return -1, fmt.Errorf("%s (%w)", strings.TrimSpace(string(output)), err)
	}
	control := make([]byte, unix.CmsgSpace(4))
	_, size, _, _, err := unix.Recvmsg(pair[0], make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return -1, err
	}
	if messages, _ := unix.ParseSocketControlMessage(control[:size]); len(messages) == 1 {
		if devices, _ := unix.ParseUnixRights(&messages[0]); len(devices) == 1 {
			return devices[0], nil
		}
	}
	return -1, errors.New("fusermount3 gave no device")
}
