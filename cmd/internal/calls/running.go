package calls

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/journal"
)

// Running is the calls that have begun in a project without a mount, oldest first. Each hook is a
// new process, so they are kept in a file. Use it only while the project's archive is open: that is its lock.
type Running []Call

func fileOf(dir string) string {
	return filepath.Join(config.StateDir(), "calls", fmt.Sprintf("%.16x.json", sha256.Sum256([]byte(dir))))
}

// Load returns the running calls of the project dir. A lost file costs only labels.
func Load(dir string) Running {
	var running Running
	if content, err := os.ReadFile(fileOf(dir)); err != nil || json.Unmarshal(content, &running) != nil {
		return nil
	}
	return running
}

// Save replaces the running calls of the project dir.
func (r Running) Save(dir string) error {
	file := fileOf(dir)
	if len(r) == 0 {
		if err := os.Remove(file); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	content, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, content, 0o600))
}

// Without returns the calls that are still running after m.
func (r Running) Without(m Moment) Running {
	return slices.DeleteFunc(slices.Clone(r), func(c Call) bool {
		return c.Is(m) || c.Overdue() || c.Session == m.Session && m.Kind != agent.Before && m.Kind != agent.After
	})
}

// Labels returns what labels a checkpoint that no hook is taking, such as the one before a query.
func Labels(dir string) func(path string) journal.Event {
	running := sync.OnceValue(func() Running { return Load(dir) })
	return func(path string) journal.Event { return running().Label(Moment{}, path) }
}

// Label returns the event for a change that a checkpoint at m has found. It has no command if the
// change is nobody's, and no prompt if the user may as well have made it.
func (r Running) Label(m Moment, changed string) journal.Event {
	var believed, doubted []Call
	for _, c := range slices.Backward(r) {
		switch {
		case m.Kind == agent.After && c.Is(m):
			believed = slices.Insert(believed, 0, c)
		case c.Overdue():
		case c.believedAt(m, changed):
			believed = append(believed, c)
		default:
			doubted = append(doubted, c)
		}
	}
	if found := suspects(believed, changed); len(found) > 0 {
		label := found[0].Label
		if len(found) > 1 {
			label.Command += " (or, at the same time: " + commands(found[1:]) + ")"
		}
		return label
	}
	if found := suspects(doubted, changed); len(found) > 0 {
		return journal.Event{Command: "(perhaps by: " + commands(found) + ")", Run: m.Run}
	}
	return journal.Event{Run: m.Run}
}

// believedAt reports whether a change that is found at m, before c has ended, may be given to c.
// No hook reports that a call was refused or interrupted, and the user often edits by hand then.
func (c *Call) believedAt(m Moment, changed string) bool {
	agentAtWork := m.Kind == agent.Before || m.Kind == agent.After || m.Kind == agent.Stop
	if m.Kind != agent.Unknown && c.Session == m.Session {
		return agentAtWork
	}
	return c.mentions(changed) || agentAtWork && c.Names(changed)
}

func commands(calls []Call) string {
	var all []string
	for _, c := range calls {
		all = append(all, c.Label.Command)
	}
	return strings.Join(all, "; ")
}
