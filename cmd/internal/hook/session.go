package hook

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/proc"
)

const (
	maxSessions = 256 // whose notes are kept
	maxCalls    = 64  // that a session remembers
	maxEnded    = 8   // of those; they matter only until their end has arrived for the last time
)

// session is the notes that one hook leaves for the next. They hold no prompt or command, only digests.
type session struct {
	// file is locked while a hook works. It is nil if the notes cannot be kept.
	file *lockedfile.File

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
	// Prompt is the latest, until the agent acts on it.
	Prompt string     `json:"prompt"`
	Calls  []toolCall `json:"calls"`
	// Told is the time up to which losses are no news.
	Told   time.Time `json:"told"`
	Warned []string  `json:"warned"`
}

// toolCall is handed from the hook before a call to the hook after it.
type toolCall struct {
	Key   string    `json:"key"`
	Began time.Time `json:"began"`
	// Projects are those that keep what it destroys, and Checkpointed the ones of them without a mount.
	Projects     []string `json:"projects,omitempty"`
	Checkpointed []string `json:"checkpointed,omitempty"`
	Logged       bool     `json:"logged,omitempty"`
	Ended        bool     `json:"ended,omitempty"`
}

// sessionsDir is where a sandbox of `keepfs run` may write.
func sessionsDir() string { return filepath.Join(config.StateDir(), "guard", "sessions") }

func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return fmt.Sprintf("%x", sum[:12])
}

// openSession waits for the session's other hooks. Even with an error it returns notes to work with.
func openSession(call agent.Call) (*session, error) {
	s := &session{Agent: call.Agent}
	err := s.load(filepath.Join(sessionsDir(), digest(string(call.Agent), call.Session)))
	if s.Folder == "" || call.Session == "" {
		s.begin(call.Workspace)
	}
	return s, err
}

func (s *session) load(path string) (err error) {
	if err := os.MkdirAll(sessionsDir(), 0o700); err != nil {
		return err
	}
	s.file, err = lockedfile.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	content, err := io.ReadAll(s.file)
	if len(content) == 0 {
		forgetOldSessions()
	}
	_ = json.NewDecoder(strings.NewReader(string(content))).Decode(s) // notes that a kill cut short start afresh
	return err
}

func (s *session) begin(folder string) {
	repo, _ := git.FindLayout(folder) // a dead mount is told of elsewhere
	s.Folder, s.Siblings, s.Git = folder, repo.Worktrees, ""
	if own := s.project(); slices.Contains(repo.Worktrees, own) && !proc.Within(repo.Shared, own) && !proc.Within(own, repo.Shared) {
		s.Git = repo.Shared
	}
}

func (s *session) forgetful() bool { return s.file == nil }

func (s *session) close() error {
	if s.file == nil {
		return nil
	}
	content, err := json.Marshal(s)
	if err == nil {
		_, err = s.file.WriteAt(content, 0)
	}
	return errors.Join(err, s.file.Truncate(int64(len(content))), s.file.Close())
}

// find returns the latest call with the key, or nil.
func (s *session) find(key string) *toolCall {
	if i := slices.IndexFunc(s.Calls, func(call toolCall) bool { return call.Key == key }); i >= 0 {
		return &s.Calls[i]
	}
	return nil
}

func (s *session) add(call toolCall) *toolCall {
	s.Calls = slices.DeleteFunc(s.Calls, func(older toolCall) bool { return older.Key == call.Key })
	ended := 0
	for i, older := range slices.Backward(s.Calls) {
		if older.Ended {
			ended++
		}
		if older.Ended && ended > maxEnded {
			s.Calls = slices.Delete(s.Calls, i, i+1)
		}
	}
	s.Calls = append(s.Calls[max(len(s.Calls)+1-maxCalls, 0):], call)
	return &s.Calls[len(s.Calls)-1]
}

// sessionFiles returns the files of notes, newest first.
func sessionFiles() []os.FileInfo {
	entries, _ := os.ReadDir(sessionsDir()) // it is missing before the first call
	var files []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b os.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	return files
}

func forgetOldSessions() {
	files := sessionFiles()
	for _, file := range files[min(len(files), maxSessions):] {
		_ = os.Remove(filepath.Join(sessionsDir(), file.Name())) // another hook may be at the same work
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
func Recent() []Activity {
	var recent []Activity
	for _, file := range sessionFiles() {
		var s session
		content, _ := os.ReadFile(filepath.Join(sessionsDir(), file.Name()))
		if json.Unmarshal(content, &s) == nil {
			recent = append(recent, Activity{s.Agent, file.ModTime(), append(s.Projects, s.Folder)})
		}
	}
	return recent
}
