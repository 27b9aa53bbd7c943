package health

import (
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestDoctorNamesTheFixForEachMachine(t *testing.T) {
	file := func(content string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(content + "\n")} }
	for name, test := range map[string]struct {
		root fstest.MapFS
		want string
	}{
		"no fuse3":       {fstest.MapFS{"usr/bin/apt": file("")}, "sudo apt install fuse3"},
		"no bubblewrap":  {fstest.MapFS{"usr/bin/dnf": file("")}, "sudo dnf install bubblewrap"},
		"no device":      {fstest.MapFS{}, "sudo modprobe fuse"},
		"private device": {fstest.MapFS{"dev/fuse": {Mode: 0o600}}, "sudo chmod 666 /dev/fuse"},
		"Docker":         {fstest.MapFS{".dockerenv": file("")}, "--device /dev/fuse"},
		"WSL 1":          {fstest.MapFS{"proc/sys/kernel/osrelease": file("4.4.0-19041-Microsoft")}, "wsl --set-version"},
		"WSL 2":          {fstest.MapFS{"proc/sys/kernel/osrelease": file("6.6.87-microsoft-standard-WSL2")}, "wsl --update"},
		"Ubuntu 24.04":   {fstest.MapFS{"proc/sys/kernel/apparmor_restrict_unprivileged_userns": file("1")}, "apparmor_parser"},
		"later Ubuntu":   {fstest.MapFS{"etc/apparmor.d/fusermount3": file("")}, "set TMPDIR"},
		"no namespaces":  {fstest.MapFS{"proc/sys/user/max_user_namespaces": file("0")}, "sysctl user.max_user_namespaces"},
		"in a sandbox":   {fstest.MapFS{"proc/self/status": file("NoNewPrivs:\t1")}, "ordinary terminal"},
	} {
		m := inspectMachine(test.root)
		advice := strings.Join(slices.Concat(m.mountFixes(), m.bwrapFixes(), m.landlockFixes(), m.nestingFixes()), "\n")
		if !strings.Contains(advice, test.want) {
			t.Errorf("%s: no %q in:\n%s", name, test.want, advice)
		}
	}
}
