package project

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/fs/checkpoint"
)

func TestARefusalIsRememberedUntilItsCauseMayHaveGone(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	c := &Client{Dir: t.TempDir(), project: record{name: "huge"}}
	sampled := filepath.Join(c.Dir, "rows")
	if err := os.Mkdir(sampled, 0o700); err != nil {
		t.Fatal(err)
	}
	c.noteTooMany(&checkpoint.TooManyError{Sample: []string{"rows"}}, config.User{})
	if !c.stillTooMany(config.User{}) {
		t.Error("it is not remembered")
	}
	if c.stillTooMany(config.User{Exclude: []string{"rows/"}}) {
		t.Error("it outlives a change of exclude")
	}
	if err := os.Remove(sampled); err != nil || c.stillTooMany(config.User{}) {
		t.Errorf("it outlives the files: %v", err)
	}
}
