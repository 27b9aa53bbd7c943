package health

import (
	"io/fs"
	"strings"
)

// machine is what decides how to fix a failure that doctor finds.
type machine struct {
	installer          string // the command that installs a package
	hasFusermount      bool
	hasBwrap           bool
	fuseDevice         fs.FileInfo // nil if missing
	wsl1, wsl2         bool
	container          bool
	confined           bool   // setuid programs have no effect here, as inside any sandbox
	appArmorUserns     bool   // Ubuntu 24.04 and later
	appArmorFusermount bool   // later Ubuntu releases
	usernsSetting      string // the sysctl that would switch user namespaces on
}

// inspectMachine reads the machine whose root folder is root.
func inspectMachine(root fs.FS) machine {
	read := func(path string) string {
		content, _ := fs.ReadFile(root, path)
		return strings.TrimSpace(string(content))
	}
	exists := func(paths ...string) bool {
		for _, path := range paths {
			if _, err := fs.Stat(root, path); err == nil {
				return true
			}
		}
		return false
	}
	installed := func(name string) bool {
		return exists("usr/bin/"+name, "bin/"+name, "sbin/"+name, "usr/local/bin/"+name)
	}

	release := read("proc/sys/kernel/osrelease")
	m := machine{
		installer:          "install the package",
		hasFusermount:      installed("fusermount3"),
		hasBwrap:           installed("bwrap"),
		wsl1:               strings.Contains(release, "Microsoft"),
		wsl2:               strings.Contains(release, "microsoft"),
		container:          exists(".dockerenv", "run/.containerenv", "run/secrets/kubernetes.io"),
		confined:           strings.Contains(read("proc/self/status"), "NoNewPrivs:\t1"),
		appArmorUserns:     read("proc/sys/kernel/apparmor_restrict_unprivileged_userns") == "1",
		appArmorFusermount: exists("etc/apparmor.d/fusermount3"),
	}
	m.fuseDevice, _ = fs.Stat(root, "dev/fuse")
	for _, install := range []string{"apt install", "dnf install", "zypper install", "pacman -S", "apk add"} {
		if installed(strings.Fields(install)[0]) {
			m.installer = "sudo " + install
			break
		}
	}
	switch {
	case read("proc/sys/user/max_user_namespaces") == "0":
		m.usernsSetting = "user.max_user_namespaces=15000"
	case read("proc/sys/kernel/unprivileged_userns_clone") == "0":
		m.usernsSetting = "kernel.unprivileged_userns_clone=1"
	}
	return m
}

const appArmorForBwrap = "AppArmor restricts user namespaces. Allow them for bubblewrap, in place of any profile that it has now:\n" +
	"echo 'abi <abi/4.0>, profile bwrap /usr/bin/bwrap flags=(unconfined) { userns, }' | sudo tee /etc/apparmor.d/bwrap\n" +
	"sudo apparmor_parser -r /etc/apparmor.d/bwrap"

const upgradeWSL = "WSL 1 has no Linux kernel. In PowerShell: wsl --set-version DISTRO 2"

func (m machine) mountFixes() []string {
	if m.wsl1 {
		return []string{upgradeWSL}
	}
	var fixes []string
	if !m.hasFusermount {
		fixes = append(fixes, m.installer+" fuse3")
	}
	switch {
	case m.fuseDevice != nil && m.fuseDevice.Mode().Perm()&0o006 != 0o006:
		fixes = append(fixes, "sudo chmod 666 /dev/fuse")
	case m.container:
		fixes = append(fixes, "start the container with: --device /dev/fuse --cap-add SYS_ADMIN --security-opt apparmor=unconfined\n"+
			"or run keepfs on the host: keepfs mount --allow-other, then bind the project into the container")
	case m.fuseDevice == nil && m.wsl2:
		fixes = append(fixes, "in PowerShell: wsl --update, then wsl --shutdown")
	case m.fuseDevice == nil:
		fixes = append(fixes, "sudo modprobe fuse")
	}
	if m.confined {
		fixes = append(fixes, "this shell is inside a sandbox, where fusermount3 cannot mount: try from an ordinary terminal")
	}
	if m.appArmorFusermount {
		fixes = append(fixes, "AppArmor restricts fusermount3: set TMPDIR to a folder under /tmp or your home")
	}
	if len(fixes) == 0 {
		fixes = append(fixes, "fusermount3 must be setuid root; if it is not, reinstall fuse3. 'sudo dmesg | tail' shows what the kernel refused")
	}
	return fixes
}

func (m machine) bwrapFixes() []string {
	if m.wsl1 {
		return []string{upgradeWSL}
	}
	var fixes []string
	if !m.hasBwrap {
		fixes = append(fixes, m.installer+" bubblewrap")
	}
	if m.usernsSetting != "" {
		fixes = append(fixes, "user namespaces are switched off: sudo sysctl "+m.usernsSetting)
	}
	switch {
	case m.container:
		fixes = append(fixes, "start the container with: --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined")
	case m.appArmorUserns:
		fixes = append(fixes, appArmorForBwrap)
	case m.confined:
		fixes = append(fixes, "this shell is inside a sandbox, which may forbid another: try from an ordinary terminal")
	}
	if len(fixes) == 0 {
		fixes = append(fixes, "bwrap must be on PATH, and this must work: bwrap --ro-bind / / --proc /proc true")
	}
	return fixes
}

func (m machine) landlockFixes() []string {
	switch {
	case m.wsl1:
		return []string{upgradeWSL}
	case m.wsl2:
		return []string{"in PowerShell: wsl --update, then wsl --shutdown"}
	case m.container:
		return []string{"the host needs Linux 5.19 or later with Landlock, and the container's seccomp profile must allow it"}
	}
	return []string{"use Linux 5.19 or later, with landlock in the lsm= list of the kernel's command line"}
}

func (m machine) nestingFixes() []string {
	if m.appArmorUserns {
		return []string{appArmorForBwrap}
	}
	return []string{"switch the agent's own sandbox off under keepfs run, as with: codex -s danger-full-access"}
}
