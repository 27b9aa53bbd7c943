package guard

import (
	"strings"
	"testing"
)

func TestStartsLike(t *testing.T) {
	for _, test := range []struct {
		pattern, command string
		want             bool
	}{
		{"make reset", "make reset now", true},
		{"make reset", "make resets", false},
		{"make reset *", "/usr/bin/make reset", true},
		{"./deploy.sh", "scripts/deploy.sh prod", true},
		{"scripts/*", "scripts/deploy.sh", true},
		{"scripts/*", "ls", false},
		{"*DROP TABLE*", "psql -c DROP TABLE rolls", true},
		{"git push * main", "git push origin next", false},
	} {
		if got := startsLike(strings.Fields(test.command), test.pattern); got != test.want {
			t.Errorf("%q against %q: got %v", test.command, test.pattern, got)
		}
	}
}
