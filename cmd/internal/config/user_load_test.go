package config

import (
	"os"
	"slices"
	"strings"
	"testing"
)

func TestEverySoundSettingApplies(t *testing.T) {
	user, err := loadUserFrom(t, "exclude = ['.env', '[']\narchive = 5\n[retention]\nmaxsize = '5GiB'\nmax_age = '9d'\n[histroy]\nprompts = false")
	if err == nil || !slices.Equal(user.Exclude, []string{".env"}) || user.Retention.MaxAge.Hours() != 9*24 || user.Archive != "auto" {
		t.Errorf("got %+v: %v", user, err)
	}
}

func TestTheLastSettingsThatParsedStandInForAFileThatDoesNot(t *testing.T) {
	_, _ = loadUserFrom(t, "exclude = ['.env']\nmisspelt = 1")
	rewrite := func(content string) (User, error) {
		if err := os.WriteFile(UserFile(), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return LoadUser()
	}
	user, err := rewrite("exclude = ['.env', 'keys")
	if err == nil || !strings.Contains(err.Error(), "last settings") || !slices.Equal(user.Exclude, []string{".env"}) {
		t.Errorf("got %+v: %v", user, err)
	}
	_, _ = rewrite("")
	if user, _ := rewrite("["); len(user.Exclude) > 0 {
		t.Errorf("a setting that was removed is back: %q", user.Exclude)
	}
}
