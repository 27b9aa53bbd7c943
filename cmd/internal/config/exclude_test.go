//go:build unix

package config

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/keepfs/keepfs/cmd/internal/proc"
)

func TestExcludeTakesPathsFromOutsideTheProject(t *testing.T) {
	home := proc.Physical(t.TempDir())
	t.Setenv("HOME", home)
	dir := filepath.Join(home, "code", "app")
	if err := errors.Join(os.MkdirAll(dir, 0o700), os.Symlink("code", filepath.Join(home, "link"))); err != nil {
		t.Fatal(err)
	}
	for pattern, want := range map[string][]string{
		".env":               {".env"},
		"/keys":              {"/keys"},
		"~/code/app/keys/":   {"/keys/"},
		"$HOME/link/app/a/*": {"/a/*"},
		dir + "/keys":        {dir + "/keys", "/keys"},
		"~/code/*/.env":      {"/.env"},
		"~/**/secrets":       {"/**/secrets"},
		"~/code/":            {"/*"},
		"~/code/other/.env":  nil,
		"~/code/application": nil,
		filepath.Dir(home):   {filepath.Dir(home)},
	} {
		if got := (&User{Exclude: []string{pattern}}).ExcludeIn(dir); !slices.Equal(got, want) {
			t.Errorf("%s gives %q, not %q", pattern, got, want)
		}
	}
}
