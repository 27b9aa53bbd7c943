package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/keepfs/keepfs/cmd/internal/config"
)

// RemountCommand is the hidden command that mounts the remembered projects.
const RemountCommand = "remount"

// Unit is one of the user's systemd units.
type Unit struct {
	Name string
	// wantedBy is the target that starts it, if any.
	wantedBy string
	// In text, COMMAND stands for the lines that run keepfs with args.
	text, args string
}

// PruneUnits prune every project once a day. The first is the timer.
func PruneUnits() []Unit {
	return []Unit{
		{Name: "keepfs-prune.timer", wantedBy: "timers.target", text: `[Unit]
Description=Prune keepfs archives daily

[Timer]
OnCalendar=daily
RandomizedDelaySec=1h
Persistent=true
`},
		{Name: "keepfs-prune.service", args: "prune --all-projects", text: `[Unit]
Description=Prune keepfs archives

[Service]
Type=oneshot
Nice=10
COMMAND
`},
	}
}

// LoginUnit mounts the remembered projects. Their daemons outlive it, so that removing the unit
// or one failed mount ends no other.
func LoginUnit() Unit {
	return Unit{Name: "keepfs-mount.service", wantedBy: "default.target", args: RemountCommand, text: `[Unit]
Description=Mount the projects that keepfs protects

[Service]
Type=oneshot
RemainAfterExit=yes
KillMode=process
COMMAND
`}
}

// Path returns where the unit's file goes.
func (u Unit) Path() string {
	return filepath.Join(config.Home("XDG_CONFIG_HOME", ".config"), "systemd", "user", u.Name)
}

func (u Unit) link() string {
	return filepath.Join(filepath.Dir(u.Path()), u.wantedBy+".wants", u.Name)
}

// Installed reports whether the unit's file is there.
func (u Unit) Installed() bool {
	_, err := os.Stat(u.Path())
	return err == nil
}

// Install writes the unit, and links it as `systemctl enable` would, so that it counts from the
// next login even if systemd cannot be reached now.
func (u Unit) Install(program string) error {
	// systemd lacks the shell's environment, and with other settings the timer could prune too much.
	command := fmt.Sprintf("Environment=%s %s %s\nExecStart=%s %s",
		unitWord("XDG_CONFIG_HOME="+filepath.Dir(filepath.Dir(config.UserFile()))),
		unitWord("XDG_STATE_HOME="+filepath.Dir(config.StateDir())),
		unitWord("XDG_DATA_HOME="+filepath.Dir(config.DataDir())), unitProgram(program), u.args)
	content := strings.Replace(u.text, "COMMAND", command, 1)
	if err := os.MkdirAll(filepath.Dir(u.Path()), 0o755); err != nil {
		return err
	}
	if u.wantedBy != "" {
		content += "\n[Install]\nWantedBy=" + u.wantedBy + "\n"
		if err := os.MkdirAll(filepath.Dir(u.link()), 0o755); err != nil {
			return err
		}
		if err := os.Symlink(u.Path(), u.link()); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return os.WriteFile(u.Path(), []byte(content), 0o644)
}

func unitWord(word string) string { return strconv.Quote(strings.ReplaceAll(word, "%", "%%")) }

// unitProgram returns how a command line starts program. systemd refuses a program with a quote, a
// backslash or a control character in its path, however that is escaped, but takes them in an argument.
func unitProgram(program string) string {
	if !strings.ContainsAny(program, `"'\$`) && !strings.ContainsFunc(program, unicode.IsControl) {
		return unitWord(program)
	}
	return `/bin/sh -c 'exec "$$@"' keepfs ` + unitWord(strings.ReplaceAll(program, "$", "$$"))
}

// Start makes an installed unit count now.
func (u Unit) Start() error {
	if err := systemctl("daemon-reload"); err != nil {
		return err
	}
	return systemctl("enable", "--now", u.Name)
}

// Remove takes an installed unit out.
func (u Unit) Remove() error {
	if u.wantedBy != "" {
		_ = systemctl("disable", "--now", u.Name) // without systemd, nothing was running
		_ = os.Remove(u.link())                   // systemd may just have
	}
	return os.Remove(u.Path())
}

func systemctl(args ...string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	output, err := exec.CommandContext(ctx, "systemctl", append([]string{"--user"}, args...)...).CombinedOutput()
	if err != nil {
		return fmt.Errorf("systemctl: %w %s", err, strings.TrimSpace(string(output)))
	}
	return nil
}
