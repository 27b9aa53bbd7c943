package daemon

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/fs"
)

// CheckFUSE returns an error, with the fix, if this user cannot mount for want of FUSE.
func CheckFUSE() error {
	if _, err := fs.Fusermount(); err != nil && os.Geteuid() != 0 {
		return err
	}
	var st unix.Stat_t
	if err := unix.Stat("/dev/fuse", &st); err != nil || st.Mode&unix.S_IFMT != unix.S_IFCHR || st.Rdev != unix.Mkdev(10, 229) {
		return errors.New("/dev/fuse is missing: run 'sudo modprobe fuse'; a container needs --device /dev/fuse --cap-add SYS_ADMIN")
	}
	if unix.Access("/dev/fuse", unix.R_OK|unix.W_OK) != nil {
		return errors.New("this user may not open /dev/fuse: run 'sudo chmod 666 /dev/fuse', as desktops have it")
	}
	return nil
}

// unmount unmounts dir. A lazy unmount is only for a dead mount.
func unmount(dir string, lazy bool) error {
	flags, option := unix.UMOUNT_NOFOLLOW, "-u"
	if lazy {
		flags, option = flags|unix.MNT_DETACH, "-uz"
	}
	if err := unix.Unmount(dir, flags); !errors.Is(err, unix.EPERM) {
		return err
	}
	program, err := fs.Fusermount()
	if err != nil {
		return err
	}
	command := exec.Command(program, option, "--", dir)
	command.Dir, command.Env = "/", []string{"LC_ALL=C"}
	output, err := command.CombinedOutput()
	switch message := strings.TrimSpace(string(output)); {
	case err == nil:
		return nil
	case strings.Contains(message, "busy"):
		return unix.EBUSY
	default:
		return fmt.Errorf("%s (%w)", message, err)
	}
}
