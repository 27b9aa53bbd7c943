package health

import (
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// MachineCaveats returns those caveats of mounting dir that do not depend on what is in it.
func MachineCaveats(dir string) []string {
	root := os.DirFS("/")
	return withoutBlanks([]string{Unmountable(dir), appArmor(root, dir), endsAtLogout(root)})
}

// Unmountable says why dir's kind of disk is no place for a mount, or returns "".
func Unmountable(dir string) string {
	switch disk := proc.Mounts().Disk(dir); {
	case disk.Type == "drvfs", disk.Type == "9p" && os.Getenv("WSL_DISTRO_NAME") != "":
		return "This folder is on a Windows drive. fusermount3 refuses those, and Windows programs would bypass a mount: use checkpoints, or move it under your Linux home."
	case disk.Type == "ramfs" && os.Geteuid() != 0:
		return "This folder is on ramfs, which fusermount3 refuses: use checkpoints, or move it to another disk."
	}
	return ""
}

// AppArmor gives the rule that lets fusermount3 mount dir, if the machine needs one.
func AppArmor(dir string) []string { return withoutBlanks([]string{appArmor(os.DirFS("/"), dir)}) }

func appArmor(root fs.FS, dir string) string {
	if _, err := fs.Stat(root, "etc/apparmor.d/fusermount3"); err != nil {
		return ""
	}
	local, _ := fs.ReadFile(root, "etc/apparmor.d/local/fusermount3")
	allowed := []string{config.Home("", ""), "/mnt", "/media", "/tmp", "/run/user"}
	if strings.Contains(string(local), dir+"/") || slices.ContainsFunc(allowed, func(top string) bool { return proc.Within(dir, top) }) {
		return ""
	}
	return fmt.Sprintf("AppArmor lets fusermount3 mount only under your home, /mnt, /media and /tmp. Add these lines to /etc/apparmor.d/local/fusermount3:\n"+
		"  mount fstype=fuse.keepfs -> \"%[1]s/\",\n  umount \"%[1]s/\",\nand then: sudo apparmor_parser -r /etc/apparmor.d/fusermount3", text.Escape(dir))
}

// endsAtLogout holds in a desktop's scopes, which systemd stops with the session, and in any
// session's where logind is set to kill.
func endsAtLogout(root fs.FS) string {
	group, _ := fs.ReadFile(root, "proc/self/cgroup")
	logind, _ := fs.ReadFile(root, "etc/systemd/logind.conf")
	kills := strings.Contains(string(group), "/user@") || strings.Contains(string(logind), "\nKillUserProcesses=yes")
	if !kills || !strings.Contains(string(group), "/user.slice/") || !strings.HasSuffix(strings.TrimSpace(string(group)), ".scope") {
		return ""
	}
	return "A mount made from this session ends when you log out. After 'keepfs enable' it comes back at each login."
}
