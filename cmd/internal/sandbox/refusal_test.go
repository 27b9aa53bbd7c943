package sandbox

import "testing"

func TestOnlyTheSandboxsOwnErrorIsExplained(t *testing.T) {
	for _, test := range []struct {
		kind      Kind
		output    string
		explained bool
	}{
		{Bwrap, "touch: cannot touch '/home/dev/x': Read-only file system", true},
		{Bwrap, "npm error code EROFS", true},
		{Bwrap, "cat: /etc/shadow: Permission denied", false},
		{Landlock, "mkdir /home/dev/x: permission denied\n", true},
		{Landlock, "Permission denied (os error 13)", true},
		{Landlock, "git@example.com: Permission denied (publickey).", false},
		{"", "Read-only file system", false},
	} {
		t.Setenv(KindVariable, string(test.kind))
		if got := ExplainRefusal(test.output) != ""; got != test.explained {
			t.Errorf("%q under %q: explained is %v", test.output, test.kind, got)
		}
	}
}
