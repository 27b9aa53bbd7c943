package session

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/journal"
)

// Moment is a point in an agent's session, as a hook reports it.
type Moment struct {
	Kind    agent.Moment
	Agent   agent.Name
	Session string
	// Turn is the same from one prompt until the next, in every project.
	Turn string
	// Run is the run that the session is part of. A mount finds that out by itself.
	Run string
	// Prompt is what the user typed.
	Prompt string

	// Call is the same before and after a tool call.
	Call string
	// Command says what the call does, such as "Write .env". With Shell, it is a command line, started in Dir.
	Command string
	Shell   bool
	Dir     string
	// Files are the absolute paths that a tool for files was given.
	Files []string
	// Reach is the session's, as it is to be from this moment on.
	Reach Reach `json:"-"`
}

// Mark returns the mark of m's prompt.
func (m Moment) Mark() journal.Mark {
	return journal.Mark{Agent: string(m.Agent), Session: m.Session, Turn: m.Turn, Prompt: m.Prompt}
}

// State is how far a call has got.
type State uint8

// The states of a call.
const (
	Running State = iota
	Dropped       // it was blocked, or its turn ended without a word of it
	Ended
)

// Call is a tool call that has begun.
type Call struct {
	// Moment announced it.
	Moment
	Began time.Time
	State State
	// Places are the projects that keep what it destroys. It owns no change anywhere else.
	Places []Place
	// Outside any project, Made are the new paths that it writes, and Work is where it may leave files of its own.
	Made []string `json:",omitempty"`
	Work []Work   `json:",omitempty"`
	// Logged is whether the guard's verdict on it is in the guard's log.
	Logged bool

	// Only a mount knows the rest.
	from, until proc.Start // of its hooks
	event       *Event
}

// Place is a project in which a call was recorded.
type Place struct {
	Dir string
	// Prompt is the number of the call's prompt there.
	Prompt       uint64
	Checkpointed bool
}

// Projects returns the folders of c's places, and those of them that checkpoints protect.
func (c *Call) Projects() (all, checkpointed []string) {
	for _, place := range c.Places {
		all = append(all, place.Dir)
		if place.Checkpointed {
			checkpointed = append(checkpointed, place.Dir)
		}
	}
	return all, checkpointed
}

// is reports whether m is about c.
func (c *Call) is(m Moment) bool { return c.Session == m.Session && c.Call == m.Call }

// patience is how long a call is believed to be running. No hook reports one that the user refused.
const patience = 30 * time.Minute

func (c *Call) atWork() bool { return c.State == Running && time.Since(c.Began) <= patience }

// anywhere reports whether c can change any file, and not only those that it names.
func (c *Call) anywhere() bool { return c.Shell || len(c.Files) == 0 }

// names reports whether writing c's files involves the path: it is one of them, a folder that is
// made for one, or the temporary file that is renamed onto one. The files are as In returns them.
func (c *Call) names(changed string) bool {
	return slices.ContainsFunc(c.Files, func(file string) bool {
		if journal.Under(file, changed) {
			return true
		}
		name := path.Base(changed)
		return path.Dir(changed) == path.Dir(file) && strings.Contains(name, path.Base(file)) && strings.Contains(name, "tmp")
	})
}

// In returns m with its files as the history of the project dir names them. One outside dir stays
// in the list, and matches nothing.
func (m Moment) In(dir string) Moment {
	var files []string
	for _, file := range m.Files {
		if relative, inside := proc.Below(dir, file); inside {
			file = relative
		} else {
			file = "../" + filepath.Base(file)
		}
		files = append(files, file)
	}
	m.Files = files
	return m
}

// Calls is the table of tool calls, oldest first. Hooks keep one for each session, and a mount one
// for each agent's process. Its methods leave it as it is, so that a mount can read it without a lock.
type Calls []Call

// Find returns the latest call that m is about, or nil.
func (t Calls) Find(m Moment) *Call {
	return t.newest(func(c *Call) bool { return c.is(m) })
}

func (t Calls) newest(fits func(*Call) bool) *Call {
	for i := range slices.Backward(t) {
		if fits(&t[i]) {
			return &t[i]
		}
	}
	return nil
}

// maxCalls bounds a table, since a call that is refused never ends.
const maxCalls = 256

// With returns t with a call that has begun, and with at most so many of those that are over.
// An earlier announcement of the same call gives way.
func (t Calls) With(call Call, over int) Calls {
	next := Calls{call}
	for _, older := range slices.Backward(t) {
		repeated := older.is(call.Moment) && older.State != Ended
		if older.State != Running {
			over--
		}
		if !repeated && (older.State == Running || over >= 0) && len(next) < maxCalls {
			next = append(next, older)
		}
	}
	slices.Reverse(next)
	return next
}

// After returns t after a moment other than a call's beginning. On a mount, hook is when the
// process that reports it was started.
func (t Calls) After(m Moment, hook proc.Start) Calls {
	next := slices.Clone(t)
	for i := range next {
		switch c := &next[i]; {
		case c.Session != m.Session:
		case m.Kind != agent.After: // whatever the turn left running is on its own from here
			c.State, c.event = max(c.State, Dropped), nil
		case c.is(m) && c.State != Ended:
			c.State, c.until = Ended, hook
		}
	}
	return next
}
