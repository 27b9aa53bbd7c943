package journal

import "testing"

func TestMatchesReadsPatternsAsGitignoreDoes(t *testing.T) {
	for _, test := range []struct {
		pattern, path string
		want          bool
	}{
		{"build/", "build", false},
		{"build/", "scripts/build", false},
		{"build/", "build/", true},
		{"build/", "app/build/main.o", true},
		{"build", "scripts/build", true},
		{"/build", "app/build/main.o", false},
		{"./build", "build/main.o", true},
		{"./build", "app/build", false},
		{"data/*", "data/a/b", true},
		{"data/**", "data", false},
		{"**", "a/b", true},
		{"*.{iso,img}", "disks/a.img", true},
		{"*.{iso,img}", "disks/a.txt", false},
		{"#*#", "#notes#", true},
		{"!a", "!a", true},
	} {
		if got := Matches(test.pattern, test.path); got != test.want {
			t.Errorf("%q against %q: got %v", test.path, test.pattern, got)
		}
	}
}
