// Package session follows agents' sessions: their prompts, their tool calls, and whose a change is.
//
// There is one table of calls, [Calls]. Hooks keep it in a session's notes, where a checkpoint
// finds it and judges by paths ([Owners]). A mount keeps its own in memory, and judges by
// processes ([Agent]).
package session

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/journal"
)

const (
	maxSessions = 256 // whose notes are kept
	maxOver     = 8   // calls that they remember; one matters only until its end has arrived for the last time
	// longestCommand is far more than an event keeps, so that this cut takes the end off no secret there.
	longestCommand = 16 << 10
	lockSuffix     = ".lock"
)

// Session is the notes that one hook leaves for the next. They hold no prompt, and a command only
// while a checkpoint may need it, without its secrets.
type Session struct {
	name string
	// unlock lets the session's next hook work. It is nil if the notes cannot be kept.
	unlock func()

	Agent agent.Name `json:"agent"`
	// Followed is whether the session's moments are recorded.
	Followed bool `json:"followed"`
	// Folder is where it started.
	Folder string `json:"folder"`
	// Siblings are the worktrees that its repository had by then.
	Siblings []string `json:"siblings"`
	// Git is its repository's git folder if that lies apart, as a linked worktree's does.
	Git string `json:"git,omitempty"`
	// Projects are those that it has been recorded in.
	Projects []string `json:"projects"`
	// Prompt is the digest of the latest, until the agent acts on it.
	Prompt string `json:"prompt"`
	// Turn names the time from that prompt to the next, and Unreviewed is the time from which
	// the user has not been told what it changed.
	Turn       string    `json:"turn"`
	Unreviewed time.Time `json:"unreviewed"`
	Calls      Calls     `json:"table"`
	Terminal   Terminal  `json:"terminal,omitzero"`
	Reach      Reach     `json:"reach,omitzero"`
	Work       []Work    `json:"work,omitempty"`
	// Told is the time up to which losses are no news.
	Told   time.Time `json:"told"`
	Warned []string  `json:"warned"`
}

// folder is where a sandbox of `keepfs run` may write.
func folder() string { return filepath.Join(config.StateDir(), "guard", "sessions") }

func fileName(name agent.Name, id string) string { return Digest(string(name), id) }

// Digest returns a short name for words that are not to be stored.
func Digest(words ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(words, "\x00")))
	return fmt.Sprintf("%x", sum[:12])
}

// Open waits for the session's other hooks. Even with an error it returns notes to work with.
func Open(name agent.Name, id string) (*Session, error) {
	file := fileName(name, id)
	err := os.MkdirAll(folder(), 0o700)
	var unlock func()
	if err == nil { // the notes themselves stay free for other sessions to read
		unlock, err = lockedfile.MutexAt(filepath.Join(folder(), file+lockSuffix)).Lock()
	}
	s := read(file)
	if s.Agent == "" {
		forgetOld()
	}
	s.Agent, s.name, s.unlock = name, file, unlock
	return s, err
}

// read returns empty notes for those that are missing, or that a kill cut short.
func read(file string) *Session {
	s := new(Session)
	if content, err := lockedfile.Read(filepath.Join(folder(), file)); err != nil || json.Unmarshal(content, s) != nil {
		return new(Session)
	}
	return s
}

// Forgetful reports whether the notes cannot be kept.
func (s *Session) Forgetful() bool { return s.unlock == nil }

// Save writes the notes, for other sessions' checkpoints and in case the hook is killed.
func (s *Session) Save() error {
	if s.Forgetful() {
		return nil
	}
	for i := range s.Calls {
		c := &s.Calls[i]
		if _, checkpointed := c.Projects(); c.State != Running || len(checkpointed) == 0 {
			c.Moment = Moment{Session: c.Session, Call: c.Call}
		}
	}
	content, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return lockedfile.Write(filepath.Join(folder(), s.name), bytes.NewReader(content), 0o600)
}

// Close saves the notes, and lets the session's next hook work.
func (s *Session) Close() error {
	if s.Forgetful() {
		return nil
	}
	defer s.unlock()
	if err := s.Save(); !errors.Is(err, fs.ErrNotExist) { // else the call has removed them
		return err
	}
	return nil
}

// BeginTurn notes a prompt by its digest. It reports false if that has only arrived again.
func (s *Session) BeginTurn(digest string, now time.Time) bool {
	if digest == s.Prompt {
		return false
	}
	s.Prompt, s.Turn, s.Unreviewed, s.Told = digest, Digest(s.name, fmt.Sprint(now.UnixNano())), now, now
	return true
}

// Begin adds the call that m announces, which has been recorded in places.
func (s *Session) Begin(m Moment, began time.Time, places []Place) *Call {
	m.Prompt, m.Command = "", journal.Redact(m.Command[:min(len(m.Command), longestCommand)])
	s.Calls = s.Calls.With(Call{Moment: m, Began: began, Places: places}, maxOver)
	return s.Calls.Find(m)
}

// Pass notes any other moment, once that has been recorded.
func (s *Session) Pass(m Moment) { s.Calls = s.Calls.After(m, proc.Start{}) }

// UntoldSince returns where the notice after a call begins. Calls that run side by side share one
// notice, which the first to end gives.
func (s *Session) UntoldSince(ending *Call) time.Time {
	since := ending.Began
	for _, c := range s.Calls {
		if c.State == Running && len(c.Places) > 0 && c.Began.Before(since) && c.Began.After(s.Told) {
			since = c.Began
		}
	}
	if since.Before(s.Told) {
		return s.Told
	}
	return since
}

// files returns the files of notes, newest first.
func files() []os.FileInfo {
	entries, _ := os.ReadDir(folder()) // it is missing before the first call
	var found []os.FileInfo
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), lockSuffix) {
			continue
		}
		if info, err := entry.Info(); err == nil {
			found = append(found, info)
		}
	}
	slices.SortFunc(found, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return found
}

// forgetOld makes room for one more session.
func forgetOld() {
	all := files()
	for _, file := range all[min(len(all), maxSessions-1):] {
		path := filepath.Join(folder(), file.Name())
		_, _ = os.Remove(path), os.Remove(path+lockSuffix) // another hook may be at the same work
	}
}

// Activity is when a session last called a hook.
type Activity struct {
	Agent agent.Name
	Time  time.Time
	// Folders are the one that it started in, and the projects that it was recorded in.
	Folders []string
}

// Recent returns the latest sessions, newest first.
func Recent() (recent []Activity) {
	for _, file := range files() {
		if s := read(file.Name()); s.Agent != "" {
			recent = append(recent, Activity{s.Agent, file.ModTime(), append(s.Projects, s.Folder)})
		}
	}
	return recent
}

// ProjectsOf returns the projects that the session of a prompt was recorded in, or none if its
// notes are no longer kept.
func ProjectsOf(prompt journal.Mark) []string {
	return read(fileName(agent.Name(prompt.Agent), prompt.Session)).Projects
}
