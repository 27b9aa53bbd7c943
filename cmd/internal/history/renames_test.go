package history

import (
	"slices"
	"strings"
	"testing"

	"github.com/keepfs/keepfs/journal"
)

type fakeLog []journal.Entry

func (l fakeLog) Entries(q journal.Query) ([]journal.Entry, error) {
	return slices.DeleteFunc(slices.Clone(l), func(e journal.Entry) bool { return !q.Selects(&e) }), nil
}

func TestFollowingRenames(t *testing.T) {
	// A step is a write, or FROM>TO. A folder's has a slash after it, and one that is followed a star before it.
	for _, test := range []struct{ path, steps string }{
		{"c", "*a other *a>b *b a *b>c b *c"},
		{"manual/guide", "*docs/guide docs/other *docs>manual/ docs/guide *manual/guide"},
		{"manual", "*docs/guide *notes *notes>docs/notes *docs>manual/ docs/new"},
		{"z/b/g", "*x/a/f *x/a/f>x/a/g *x/a>x/b/ x/other *x>z/"},
		{"docs/guide", "*docs/guide *docs>manual/"},
		{"c", "a a>b *a *a>c"},
	} {
		var log fakeLog
		var want, got []uint64
		for i, step := range strings.Fields(test.steps) {
			e := journal.Entry{ID: uint64(i + 1), Op: journal.Write, Path: strings.Trim(step, "*/")}
			if from, to, renames := strings.Cut(e.Path, ">"); renames {
				e.Op, e.From, e.Path = journal.Rename, from, to
			}
			if strings.HasSuffix(step, "/") {
				e.Mode = 0o040755
			}
			if log = append(log, e); step[0] == '*' {
				want = append(want, e.ID)
			}
		}
		focus, _ := Focus{Scope: journal.Scope{Paths: []string{test.path}}}.Following(log)
		entries, _ := focus.Entries(log, journal.Query{})
		for _, e := range entries {
			got = append(got, e.ID)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s after %s: got %v, want %v", test.path, test.steps, got, want)
		}
	}
}
