package config

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func loadUserFrom(t *testing.T, content string) (User, error) {
	t.Setenv("XDG_CONFIG_HOME", t.TempDir())
	t.Setenv("HOME", t.TempDir()) // whose note may fix the folders
	t.Setenv("XDG_STATE_HOME", t.TempDir())
	if err := errors.Join(os.Mkdir(filepath.Dir(UserFile()), 0o700), os.WriteFile(UserFile(), []byte(content), 0o600)); err != nil {
		t.Fatal(err)
	}
	return LoadUser()
}

func TestUserSettingsChangeOnlyWhatTheyName(t *testing.T) {
	user, err := loadUserFrom(t, "exclude = ['*.iso']\n[retention]\nmax_size = '2GiB'")
	if err != nil || len(user.Exclude) != 1 || user.Retention.MaxSize.Bytes != 2<<30 ||
		user.Retention.MaxAge.Duration != 30*24*time.Hour || user.MaxCopy.Bytes != 20<<30 {
		t.Errorf("got %+v: %v", user, err)
	}
}

func TestBrokenUserSettingsAreNamed(t *testing.T) {
	for content, want := range map[string]string{
		"exclude = ['a']\nexlude = []":                   `line 2: unknown setting "exlude"`,
		"exclude = ['a', '[']":                           "bad pattern",
		"exclude = ['/']":                                "bad pattern",
		"exclude = ['a']\n[retention":                    "line 2",
		"exclude = ['a']\n[retention]\nmax_age = 'soon'": "30d",
		"[retention]\nmax_age = 30":                      "30d",
		"[retention]\nmax_age = '6m'":                    "months",
		"max_copy_size = 500":                            "max_copy_size",
		"[retention]\nmax_size = '10'":                   "10GB",
		"[retention]\nmax_size = 1.5":                    "1.5GB",
		"[guard]\nbypass = 'never'":                      `"ask"`,
	} {
		user, err := loadUserFrom(t, content)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), UserFile()) {
			t.Errorf("%q gave %v, which lacks %q or the file", content, err, want)
		}
		if user.Retention.MaxAge.Duration != 30*24*time.Hour {
			t.Errorf("%q gave %+v", content, user)
		}
	}
}

func TestTheTotalBudgetUndoesNoRaisedLimit(t *testing.T) {
	for settings, want := range map[string]int64{
		"":                                 30 << 30,
		"[retention]\nmax_size = '1GiB'":   30 << 30,
		"[retention]\nmax_size = '100GiB'": 120 << 30,
		"[checkpoint]\nmax_size = '0'":     0,
		"[retention]\nmax_total = '5GiB'":  5 << 30,
	} {
		if user, err := loadUserFrom(t, settings); err != nil || user.Retention.MaxTotal.Bytes != want {
			t.Errorf("%q gives %d: %v", settings, user.Retention.MaxTotal.Bytes, err)
		}
	}
}
