package guard

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/config"
)

// maxLog is the size at which the log is set aside, in place of the one before it.
const maxLog = 512 << 10

// Record is one line of the guard's log.
type Record struct {
	Time    time.Time `json:"time"`
	Project string    `json:"project"`
	Agent   string    `json:"agent"`
	// Outcome is "blocked", "asked" or "bypassed".
	Outcome string `json:"outcome"`
	// Command is shortened and has no secrets, but is not escaped.
	Command string `json:"command"`
}

func logFile() string { return filepath.Join(config.StateDir(), "guard", "log.jsonl") }

// Log records every verdict but a plain pass.
func Log(verdict Verdict, agent, command string) error {
	if verdict.Decision == Pass && !verdict.Bypassed {
		return nil
	}
	outcome := map[Decision]string{Pass: "bypassed", Ask: "asked", Block: "blocked"}[verdict.Decision]
	line, err := json.Marshal(Record{time.Now(), verdict.Project, agent, outcome, redacted(command, 500)})
	if err != nil {
		return err
	}
	path := logFile()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if info, err := os.Stat(path); err == nil && info.Size() > maxLog {
		_ = os.Rename(path, path+".old") // another hook may have been first
	}
	log, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = log.Write(append(line, '\n'))
	return errors.Join(err, log.Close())
}

// Latest returns the last n blocks, questions and bypasses in the project at the absolute, physical
// path, newest first.
func Latest(project string, n int) ([]Record, error) {
	var records []Record
	for _, path := range []string{logFile(), logFile() + ".old"} {
		content, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return records, err
		}
		for _, line := range slices.Backward(bytes.Split(content, []byte("\n"))) {
			var r Record
			if len(records) < n && json.Unmarshal(line, &r) == nil && within(r.Project, project) {
				records = append(records, r)
			}
		}
	}
	return records, nil
}
