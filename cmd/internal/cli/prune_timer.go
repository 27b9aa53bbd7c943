package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

const (
	timerName   = "keepfs-prune.timer"
	serviceUnit = `[Unit]
Description=Prune keepfs archives

[Service]
Type=oneshot
Nice=10
Environment=%s %s
ExecStart=%s prune --all-projects
`
	timerUnit = `[Unit]
Description=Prune keepfs archives daily

[Timer]
OnCalendar=daily
RandomizedDelaySec=1h
Persistent=true

[Install]
WantedBy=timers.target
`
)

func unitWord(word string) string { return strconv.Quote(strings.ReplaceAll(word, "%", "%%")) }

func installTimer(a *app, dryRun bool) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	configHome := config.Home("XDG_CONFIG_HOME", ".config")
	dir := filepath.Join(configHome, "systemd", "user")
	if dryRun {
		fmt.Fprintf(a.stdout, "Would write %s and its service, and start it.\n", text.Quote(filepath.Join(dir, timerName)))
		return nil
	}
	// systemd lacks the shell's environment, and with other settings the timer could prune too much.
	service := fmt.Sprintf(serviceUnit, unitWord("XDG_CONFIG_HOME="+configHome),
		unitWord("XDG_STATE_HOME="+filepath.Dir(config.StateDir())), unitWord(self))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	for name, content := range map[string]string{"keepfs-prune.service": service, timerName: timerUnit} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			return err
		}
	}
	fmt.Fprintf(a.stdout, "Wrote %s and its service.\n", text.Quote(filepath.Join(dir, timerName)))
	for _, args := range [][]string{{"--user", "daemon-reload"}, {"--user", "enable", "--now", timerName}} {
		if output, err := exec.Command("systemctl", args...).CombinedOutput(); err != nil {
			return &exitError{exitPartial, fmt.Sprintf("the timer is not running: systemctl: %v %s\n"+
				"Start it with 'systemctl --user enable --now %s' or, without systemd, add this line with 'crontab -e':\n"+
				"  17 3 * * * %s prune --all-projects", err, strings.TrimSpace(string(output)), timerName, text.Quote(self))}
		}
	}
	fmt.Fprintln(a.stdout, "Every project will be pruned daily.")
	return nil
}
