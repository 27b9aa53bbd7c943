package session

import (
	"os"
	"slices"

	"github.com/keepfs/keepfs/cmd/internal/agent"
)

// Terminal follows the folder of a terminal that lasts from one call to the next, as VS Code's does.
// Each of its lists has several folders where a cd may have failed.
type Terminal struct {
	Settled []string `json:"settled,omitempty"`
	// Expected is where the latest command leaves it, until that is known to have run.
	Expected []string `json:"expected,omitempty"`
}

// TerminalOf returns a session's terminal as it was last saved, without waiting for the session's hooks.
func TerminalOf(name agent.Name, id string) Terminal { return read(fileName(name, id)).Terminal }

// Folders returns where it may be now. Before its first command there are none.
func (t *Terminal) Folders() []string {
	const enough = 4
	var folders []string
	for _, dir := range slices.Concat(t.Expected, t.Settled) {
		if _, err := os.Stat(dir); err == nil && len(folders) < enough && !slices.Contains(folders, dir) {
			folders = append(folders, dir)
		}
	}
	return folders
}

// Expect notes where a command would leave it. The user may still refuse that command.
func (t *Terminal) Expect(ends []string) { t.Settled, t.Expected = t.Folders(), ends }

// Settle notes that the latest command has run.
func (t *Terminal) Settle() {
	if len(t.Expected) > 0 {
		t.Settled, t.Expected = t.Expected, nil
	}
}
