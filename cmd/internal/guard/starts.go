package guard

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// maxStarts bounds the files left by calls that never ended, such as those that the user refused.
const maxStarts = 128

// start is when a tool call began, handed from the hook before it to the hook after it.
type start struct {
	Time    time.Time `json:"time"`
	Project string    `json:"project"`
}

func startFile(call *hookCall) string {
	// Gemini gives its calls no id.
	key := sha256.Sum256([]byte(call.Session + "\x00" + cmp.Or(call.ToolUse, call.command())))
	return filepath.Join(config.StateDir(), "guard", "calls", fmt.Sprintf("%x", key[:16]))
}

func rememberStart(call *hookCall, project string) error {
	if _, ok := proc.KeepfsMount(project); !ok {
		return nil // nothing would record its losses
	}
	return writeStart(startFile(call), start{time.Now(), project})
}

func writeStart(path string, s start) error {
	content, err := json.Marshal(s)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	forgetOldStarts(filepath.Dir(path))
	return os.WriteFile(path, content, 0o600)
}

func recallStart(call *hookCall) (start, bool) {
	var s start
	content, err := os.ReadFile(startFile(call))
	// Only the one who removes it reports, should the hook be installed twice.
	ok := err == nil && os.Remove(startFile(call)) == nil && json.Unmarshal(content, &s) == nil
	return s, ok
}

// forgetOldStarts ignores failures: another hook may be at the same work.
func forgetOldStarts(dir string) {
	entries, _ := os.ReadDir(dir)
	if len(entries) < maxStarts {
		return
	}
	var files []os.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b os.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, file := range files[:len(files)/2] {
		_ = os.Remove(filepath.Join(dir, file.Name()))
	}
}
