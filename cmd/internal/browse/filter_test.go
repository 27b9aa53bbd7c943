package browse

import "testing"

func TestAFilterAndItsScopeAgree(t *testing.T) {
	paths := []string{"Notes.txt", "data/saves/day 1", "app/[id]/{a,b}.js", `odd\*?`, "Übung/é", ".env"}
	for _, typed := range []string{"notes", "A/S", "saves/", "day 1", "[id]", "{a,", `\*`, "?", "*", "übung", "É", ".e", "absent"} {
		f := newFilter(typed)
		for _, path := range paths {
			if matches, covers := f.matches(path), f.scope().Covers(path); matches != covers {
				t.Errorf("%q on %q: matches %v, but covers %v", typed, path, matches, covers)
			}
		}
	}
}
