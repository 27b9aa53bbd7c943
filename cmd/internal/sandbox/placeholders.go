//go:build linux

package sandbox

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/run/toolstate"
)

const emptySettings = "{}\n"

// placeholders stand in for state that does not exist yet, since only what exists can be made
// writable, and a tool cannot create its folder in a read-only home. The last run to end removes
// those that stayed unused.
//
// A placeholder that cannot be made or removed is no reason to stop a run, so errors are dropped.
type placeholders struct {
	// ledger names what any run has made, parents first. Each run holds a shared lock on it.
	ledger    *os.File
	protected []string
}

// makePlaceholders leaves the protected folders alone, which are writable as they are.
func makePlaceholders(protected []string) placeholders {
	p := placeholders{protected: protected}
	if os.MkdirAll(config.StateDir(), 0o700) != nil {
		return p
	}
	ledger, err := os.OpenFile(filepath.Join(config.StateDir(), "placeholders"), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return p
	}
	p.ledger = ledger
	_ = unix.Flock(int(ledger.Fd()), unix.LOCK_SH)
	for _, dir := range slices.Concat(stateFolders(), ownFolders(), toolstate.Daemons(), []string{filepath.Dir(toolstate.KnownHosts())}) {
		p.makeFolder(dir)
	}
	for _, file := range agent.Find(agent.Claude).StateFiles {
		p.makeFile(file, emptySettings)
	}
	p.makeFile(toolstate.KnownHosts(), "")
	return p
}

func (p placeholders) makeFolder(dir string) {
	if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
		return
	}
	p.makeFolder(filepath.Dir(dir))
	if p.belongs(dir) && os.Mkdir(dir, 0o700) == nil {
		p.note(dir)
	}
}

func (p placeholders) makeFile(path, content string) {
	if !p.belongs(path) {
		return
	}
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_, _ = file.WriteString(content)
		file.Close()
		p.note(path)
	}
}

func (p placeholders) belongs(path string) bool {
	parent := resolve(filepath.Dir(path))
	return len(parent) > 0 && !proc.WithinAny(parent[0], p.protected)
}

func (p placeholders) note(path string) {
	_, _ = p.ledger.WriteString(path + "\x00")
}

// removeUnused does nothing while another run may still need them.
func (p placeholders) removeUnused() {
	if p.ledger == nil {
		return
	}
	defer p.ledger.Close()
	if unix.Flock(int(p.ledger.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
		return
	}
	_, _ = p.ledger.Seek(0, io.SeekStart)
	made, _ := io.ReadAll(p.ledger)
	for _, path := range slices.Backward(strings.Split(string(made), "\x00")) {
		if unix.Rmdir(path) == unix.ENOTDIR {
			if content, err := os.ReadFile(path); err == nil && (len(content) == 0 || string(content) == emptySettings) {
				_ = unix.Unlink(path)
			}
		}
	}
	_ = p.ledger.Truncate(0)
}
