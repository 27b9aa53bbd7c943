package restore

import (
	"slices"
	"testing"
)

func TestRefsReadAlikeWhetherLooseOrPacked(t *testing.T) {
	b := newBench(t)
	for _, folder := range []string{"git", "git/refs", "git/refs/heads", "git/logs", "git/logs/refs"} {
		b.make(folder, "", 0o755)
	}
	for file, content := range map[string]string{
		"HEAD":                 "ref: refs/heads/main\n",
		"packed-refs":          "# pack-refs with: peeled\nold refs/heads/main\ntag refs/tags/v1\n^peeled\nsecond refs/stash\n",
		"refs/heads/main":      "new\n",
		"refs/heads/main.lock": "newer\n",
		"logs/refs/stash":      "0 first Dev\tone\nfirst second Dev\ttwo\n",
	} {
		b.make("git/"+file, content, 0o644)
	}
	today := b.refsToday("git")
	want := []RefChange{
		{"git", head, "ref: refs/heads/main", ""}, {"git", "refs/heads/main", "new", ""}, {"git", "refs/tags/v1", "tag", ""},
		{"git", Stash, "first", ""}, {"git", Stash, "second", ""},
	}
	if got := today.changesTo(&refs{}, "git"); !slices.Equal(got, want) || checkedOut(today.values) != "new" {
		t.Errorf("got %v", got)
	}
}

func TestARefThatIsNoLongerKeptHasNotChanged(t *testing.T) {
	before := &refs{values: map[string]string{"loose": "1", "packed": "1", "moved": "1"}}
	for unread, want := range map[string][]RefChange{
		"":      {{"", "moved", "1", "2"}},
		"loose": {{"", "moved", "1", "2"}, {"", "packed", "1", ""}},
	} {
		after := &refs{values: map[string]string{"moved": "2"}, unread: map[string]bool{unread: true}}
		if got := before.changesTo(after, ""); !slices.Equal(got, want) {
			t.Errorf("without %q: got %v", unread, got)
		}
	}
}
