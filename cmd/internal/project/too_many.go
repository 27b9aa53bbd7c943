package project

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/fs/checkpoint"
)

// Finding that a project has too many files takes seconds, so hooks remember it. They look again once
// the settings have changed, once one of a sample of those files has gone, and after an hour.

// tooMany is the note of such a refusal.
type tooMany struct {
	Exclude []string
	Sample  []string
}

func errTooMany(dir string) error {
	return fmt.Errorf("no checkpoint of %s, which is %w: it has over %d files and folders. Leave folders out with exclude in %s",
		text.Quote(dir), checkpoint.ErrTooMany, MaxFiles, text.Quote(config.UserFile()))
}

// noteTooMany remembers how a checkpoint by these settings ended.
func (c *Client) noteTooMany(outcome error, settings config.User) {
	note := c.project.note(tooManyNote)
	if refusal, refused := errors.AsType[*checkpoint.TooManyError](outcome); refused {
		writeJSONNote(note, tooMany{settings.Exclude, refusal.Sample})
	} else if outcome == nil {
		_ = os.Remove(note) // there seldom is one
	}
}

// stillTooMany reports whether the last checkpoint was refused, and nothing suggests that another would not be.
func (c *Client) stillTooMany(settings config.User) bool {
	note := c.project.note(tooManyNote)
	refusal := readJSONNote[*tooMany](note)
	if refusal == nil || time.Since(timeOf(note)).Abs() > time.Hour {
		return false
	}
	gone := func(file string) bool { return isGone(filepath.Join(c.Dir, file)) }
	return slices.Equal(refusal.Exclude, settings.Exclude) && !slices.ContainsFunc(refusal.Sample, gone)
}
