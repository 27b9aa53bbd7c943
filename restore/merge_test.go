package restore

import "testing"

func TestMergeLines(t *testing.T) {
	const base = "a\nb\nc\nd\n"
	for name, test := range map[string]struct {
		one, other, want string
		ok               bool
	}{
		"other lines":             {"A\nb\nc\nd\n", "a\nb\nc\nD\n", "A\nb\nc\nD\n", true},
		"a removal and an append": {"a\nc\nd\n", base + "e", "a\nc\nd\ne", true},
		"the same edit":           {"A\nb\nc\nd\n", "A\nb\nc\nd\n", "A\nb\nc\nd\n", true},
		"the same line":           {one: "A\nb\nc\nd\n", other: "x\nb\nc\nd\n"},
		"an edit in a removal":    {one: "a\nd\n", other: "a\nb\nC\nd\n"},
		"two insertions":          {one: base + "e\n", other: base + "f\n"},
	} {
		if got, ok := mergeLines(base, test.one, test.other); got != test.want || ok != test.ok {
			t.Errorf("%s: got %q, %v", name, got, ok)
		}
	}
}
