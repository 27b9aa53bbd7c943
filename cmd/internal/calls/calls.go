// Package calls follows agents' tool calls in one project, and says which of them made a change.
// A mount's daemon also sees which process made it; a checkpoint has only the path.
package calls

import (
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/journal"
)

// Moment is a point in an agent's session, as a hook reports it.
type Moment struct {
	Kind    agent.Moment
	Agent   agent.Name
	Session string
	// Run is the run that the session is part of. A mount finds that out by itself.
	Run string
	// Prompt is what the user typed.
	Prompt string

	// Call is the same before and after a tool call.
	Call string
	// Command says what the call does, such as "Write .env". With Shell, it is a command line.
	Command string
	Shell   bool
	// Files are the paths that a tool for files was given.
	Files []string
}

// Call is a tool call that has begun.
type Call struct {
	Session, ID string
	Shell       bool
	Files       []string // project-relative
	Began       time.Time
	// Label is what its event is to say.
	Label journal.Event
}

// Begin returns the call that m announces, as part of a prompt.
func Begin(m Moment, prompt uint64) Call {
	return Call{
		Session: m.Session, ID: m.Call, Shell: m.Shell, Files: m.Files, Began: time.Now(),
		Label: journal.Event{Command: m.Command, Starter: string(m.Agent), Run: m.Run, Prompt: prompt},
	}
}

// Is reports whether m is about c.
func (c *Call) Is(m Moment) bool { return c.Session == m.Session && c.ID == m.Call }

// patience is how long a call is believed to be running. No hook reports one that the user refused.
const patience = 30 * time.Minute

// Overdue reports whether c, if it has not ended, probably never will.
func (c *Call) Overdue() bool { return time.Since(c.Began) > patience }

// Anywhere reports whether c can change any file, and not only those that it names.
func (c *Call) Anywhere() bool { return c.Shell || len(c.Files) == 0 }

// Names reports whether writing c's files involves the path: it is one of them, a folder that is
// made for one, or the temporary file that is renamed onto one.
func (c *Call) Names(changed string) bool {
	return slices.ContainsFunc(c.Files, func(file string) bool {
		if journal.Under(file, changed) {
			return true
		}
		name := path.Base(changed)
		return path.Dir(changed) == path.Dir(file) && strings.Contains(name, path.Base(file)) && strings.Contains(name, "tmp")
	})
}

// mentions reports whether c's command line has the path, or a folder above it, as a word.
func (c *Call) mentions(changed string) bool {
	words := strings.FieldsFunc(c.Label.Command, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`'"<>;&|()=`, r) })
	return c.Shell && slices.ContainsFunc(words, func(word string) bool { return journal.Under(changed, path.Clean(word)) })
}

// suspects returns those of the running calls that may have changed the path, in the order given.
func suspects(running []Call, changed string) []Call {
	for _, fits := range []func(*Call, string) bool{(*Call).Names, (*Call).mentions, func(c *Call, _ string) bool { return c.Anywhere() }} {
		if found := slices.DeleteFunc(slices.Clone(running), func(c Call) bool { return !fits(&c, changed) }); len(found) > 0 {
			return found
		}
	}
	return nil
}
