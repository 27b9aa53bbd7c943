//go:build linux

package health

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func TestEachCaveatIsSaidOnlyWhereItApplies(t *testing.T) {
	const always = "rsync -x"
	for name, test := range map[string]struct{ setup, dir, want string }{
		"plain":            {"", ".", ""},
		"link to data":     {"mkdir ../rows deep; ln -s ../../rows deep/data", ".", "deep/data"},
		"harmless links":   {"touch a; ln -s a b; ln -s /bin/sh python; ln -s /gone c; mkdir node_modules; ln -s /usr node_modules/x", ".", ""},
		"subfolder":        {"mkdir app", "app", "GIT_DISCOVERY_ACROSS_FILESYSTEM"},
		"pnpm":             {"touch pnpm-lock.yaml; mkdir node_modules; echo 'storeDir: /big/store/v10' > node_modules/.modules.yaml", ".", "store-dir /big/store"},
		"pnpm, told":       {"touch pnpm-lock.yaml; echo 'store-dir=~/store' > ../.npmrc", ".", ""},
		"file monitor":     {"git config core.fsmonitor true", ".", "fsmonitor.allowRemote"},
		"monitor, allowed": {"git config core.fsmonitor true; git config fsmonitor.allowRemote true", ".", ""},
	} {
		t.Run(name, func(t *testing.T) {
			home, _ := filepath.EvalSymlinks(t.TempDir())
			t.Setenv("HOME", home)
			setup := exec.CommandContext(t.Context(), "sh", "-ec", "git init -q ~/project; cd ~/project;"+test.setup)
			if output, err := setup.CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, output)
			}
			dir := filepath.Join(home, "project", test.dir)
			all := Caveats(dir, true)
			want := 1 + len(MachineCaveats(dir)) + min(len(test.want), 1)
			if said := strings.Join(all, "\n"); len(all) != want || !strings.Contains(said, test.want) || !strings.Contains(said, always) {
				t.Errorf("want %d caveats, with %q, and got:\n%s", want, test.want, said)
			}
		})
	}
}

func TestCaveatsOfAMachine(t *testing.T) {
	file := func(content string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(content + "\n")} }
	ubuntu := fstest.MapFS{"etc/apparmor.d/fusermount3": file("")}
	if said := appArmor(ubuntu, "/srv/app"); !strings.Contains(said, `-> "/srv/app/",`) {
		t.Errorf("no rule in %q", said)
	}
	if said := appArmor(ubuntu, "/mnt/app") + appArmor(fstest.MapFS{}, "/srv/app"); said != "" {
		t.Errorf("needless: %q", said)
	}
	for group, ends := range map[string]bool{
		"0::/user.slice/user-1000.slice/user@1000.service/app.slice/vte-spawn-1.scope": true,
		"0::/user.slice/user-1000.slice/user@1000.service/app.slice/keepfs.service":    false,
		"0::/user.slice/user-1000.slice/session-3.scope":                               false,
		"0::/system.slice/docker-1.scope":                                              false,
	} {
		if got := endsAtLogout(fstest.MapFS{"proc/self/cgroup": file(group)}) != ""; got != ends {
			t.Errorf("%s: ends at logout is %v", group, got)
		}
	}
}
