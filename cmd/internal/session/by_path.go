package session

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/journal"
)

// AtWorkIn reports whether m's session is known to be in the middle of a call in the project dir.
// Nobody else can tell that call from one that the user has refused or interrupted.
func AtWorkIn(dir string, m Moment) bool {
	return m.agentAtWork() && slices.ContainsFunc(runningIn(dir, m), func(c Call) bool { return c.Session == m.Session })
}

func (m Moment) agentAtWork() bool {
	return m.Kind == agent.Before || m.Kind == agent.After || m.Kind == agent.Stop
}

// runningIn returns the calls of every session that have begun in the project dir, and not ended. It
// also reads the notes of m's session, however old they are.
func runningIn(dir string, m Moment) (running Calls) {
	own := fileName(m.Agent, m.Session)
	for _, file := range files() {
		if time.Since(file.ModTime()) > patience && file.Name() != own {
			continue
		}
		for _, c := range read(file.Name()).Calls {
			if _, there := c.placeAt(dir); there && c.State == Running {
				running = append(running, c)
			}
		}
	}
	slices.SortFunc(running, func(a, b Call) int { return a.Began.Compare(b.Began) })
	return running
}

func (c *Call) placeAt(dir string) (Place, bool) {
	i := slices.IndexFunc(c.Places, func(p Place) bool { return p.Dir == dir && p.Checkpointed })
	if i < 0 {
		return Place{}, false
	}
	return c.Places[i], true
}

// Owners says whose the changes are that one checkpoint finds. It has only their paths to go by.
type Owners struct {
	moment Moment
	// suspects are newest first, after the call whose end the moment is.
	suspects []*suspect
}

// suspect is a running call, as one project sees it.
type suspect struct {
	Call
	label journal.Event
	words []string // of its command line, as patterns of paths
}

// OwnersIn is for a checkpoint of the project dir at m, which is zero if no hook is taking it.
func OwnersIn(dir string, m Moment) Owners { return runningIn(dir, m).owners(dir, m) }

func (t Calls) owners(dir string, m Moment) Owners {
	o := Owners{moment: m}
	for _, c := range slices.Backward(t) {
		place, _ := c.placeAt(dir)
		c.Moment = c.In(dir)
		s := &suspect{c, c.label(place.Prompt), c.wordsIn(dir)}
		s.label.Call = Digest(c.Session, c.Call, fmt.Sprint(c.Began.UnixNano()))
		if isOutside := dir == filepath.Dir(dir); isOutside {
			s.label.Dir = c.Dir
		}
		if o.ends(s) {
			o.suspects = slices.Insert(o.suspects, 0, s)
		} else if c.atWork() {
			o.suspects = append(o.suspects, s)
		}
	}
	return o
}

func (c *Call) label(prompt uint64) journal.Event {
	label := journal.Event{Command: c.Command, Starter: string(c.Agent), Run: c.Run, Prompt: prompt, FileTool: !c.anywhere()}
	if c.Shell {
		label.Launch = c.Began.UnixMicro()
	}
	return label
}

// wordsIn returns the paths in the project dir that the words of c's command line may stand for.
func (c *Call) wordsIn(dir string) (paths []string) {
	if !c.Shell {
		return nil
	}
	for word := range strings.FieldsFuncSeq(c.Command, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`'"<>;&|()=`, r) }) {
		spellings := []string{filepath.Join(c.Dir, word), filepath.Join(dir, word)} // it may have changed to the top
		if filepath.IsAbs(word) {
			spellings = []string{filepath.Clean(word)}
		}
		for _, spelling := range slices.Compact(spellings) {
			if relative, inside := proc.Below(dir, spelling); inside && relative != "" && spelling != c.Dir {
				paths = append(paths, relative)
			}
		}
	}
	return paths
}

// mentions reports whether s's command line has the path, or a folder above it, as a word.
func (s *suspect) mentions(changed string) bool {
	return slices.ContainsFunc(s.words, func(word string) bool {
		if !strings.Contains(word, "*") {
			return journal.Under(changed, word)
		}
		steps := strings.Split(changed, "/")
		matched, _ := path.Match(word, strings.Join(steps[:min(len(steps), strings.Count(word, "/")+1)], "/"))
		return matched
	})
}

func (o Owners) ends(s *suspect) bool { return o.moment.Kind == agent.After && s.is(o.moment) }

// Ending returns the event of the call whose end the moment is, if it is one's.
func (o Owners) Ending() (label journal.Event, found bool) {
	if len(o.suspects) == 0 || !o.ends(o.suspects[0]) {
		return label, false
	}
	return o.suspects[0].label, true
}

// Name reports whether a running call names the path.
func (o Owners) Name(changed string) bool {
	return slices.ContainsFunc(o.suspects, func(s *suspect) bool { return s.names(changed) || s.mentions(changed) })
}

// Of returns the event for a change. It has no command if the change is nobody's, and no prompt if
// the user may as well have made it.
func (o Owners) Of(changed string) journal.Event {
	var believed, doubted []*suspect
	for _, s := range o.suspects {
		if o.believes(s, changed) {
			believed = append(believed, s)
		} else {
			doubted = append(doubted, s)
		}
	}
	if found := likeliest(believed, changed); len(found) > 0 {
		label := found[0].label
		if len(found) > 1 {
			label.Command += " (or, at the same time: " + commands(found[1:]) + ")"
		}
		return label
	}
	if found := likeliest(doubted, changed); len(found) > 0 {
		return journal.Event{Command: "(perhaps by: " + commands(found) + ")", Run: o.moment.Run, Call: found[0].label.Call}
	}
	return journal.Event{Run: o.moment.Run}
}

// believes reports whether a change may be given to s. No hook reports that a call was refused or
// interrupted, and the user often edits by hand then.
func (o Owners) believes(s *suspect, changed string) bool {
	m := o.moment
	if m.Kind != agent.Unknown && s.Session == m.Session {
		return m.agentAtWork()
	}
	return s.mentions(changed) || m.agentAtWork() && s.names(changed)
}

// likeliest returns those of the suspects that fit the path best, in the order given.
func likeliest(suspects []*suspect, changed string) []*suspect {
	for _, fits := range []func(*suspect, string) bool{(*suspect).names, (*suspect).mentions, func(s *suspect, _ string) bool { return s.anywhere() }} {
		if found := slices.DeleteFunc(slices.Clone(suspects), func(s *suspect) bool { return !fits(s, changed) }); len(found) > 0 {
			return found
		}
	}
	return nil
}

func commands(suspects []*suspect) string {
	var all []string
	for _, s := range suspects {
		all = append(all, s.Command)
	}
	return strings.Join(all, "; ")
}
