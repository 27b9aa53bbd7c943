package journal

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	bolt "go.etcd.io/bbolt"
)

func TestPagesAddUpToTheAnswer(t *testing.T) {
	p := newProject(t)
	for i := range 30 {
		if i == 20 {
			p.begin("second")
		}
		p.lose(fmt.Sprint("dir", i%2, "/", i), "bytes", 0)
	}
	for want, q := range map[int]Query{
		30: {}, 10: {Event: p.event}, 7: {Limit: 7}, 26: {First: 5}, 9: {First: 5, End: 14},
		15: {Scope: Scope{Paths: []string{"dir1"}}}, 4: {Scope: Scope{Globs: []string{"dir0/*"}}, Limit: 4},
	} {
		whole, err := p.Entries(q)
		p.must(err)
		var pages []Page
		for page, err := range p.pages(q, 300) {
			p.must(err)
			pages = append(pages, page)
		}
		got, err := EntriesIn(pages...)
		p.must(err)
		if len(pages) < 2 || len(got) != want || !reflect.DeepEqual(got, whole) {
			t.Errorf("%+v: %d entries in %d pages, want the %d of Entries", q, len(got), len(pages), want)
		}
	}
}

func TestTheArchiveMayChangeBetweenPages(t *testing.T) {
	for _, scope := range []Scope{{}, {Paths: []string{"dir"}}} {
		p := newProject(t)
		for _, name := range []string{"a", "b", "c"} {
			p.lose("dir/"+name, name, 0)
		}
		var got []string
		for lines, err := range p.pages(Query{Scope: scope}, 1) {
			p.must(err)
			page, err := EntriesIn(lines)
			p.must(err)
			if len(got) == 0 {
				p.lose("dir/late", "late", 0)
				p.must(p.compact(rewrite{drop: []uint64{page[0].ID + 1}}))
			}
			for _, e := range page {
				got = append(got, e.Path)
			}
		}
		if want := []string{"dir/a", "dir/c"}; !slices.Equal(got, want) {
			t.Errorf("%+v: got %q, want %q", scope, got, want)
		}
	}
}

func TestEntriesByTimeAfterTheClockWasSetBack(t *testing.T) {
	p := newProject(t)
	p.lose("old", "old", 0)
	p.age(3 * time.Hour)
	p.lose("early", "early", 0)
	p.age(-2 * time.Hour) // old is an hour ago, and early two hours ahead
	p.lose("after", "after", 0)
	p.lose("last", "last", 0)
	now := time.Now()
	for want, q := range map[string]Query{
		"early":            {Since: now.Add(time.Hour)},
		"early after last": {Since: now.Add(-30 * time.Minute)},
		"old after last":   {Until: now.Add(time.Hour)},
		"early after":      {Since: now.Add(-30 * time.Minute), Limit: 2},
	} {
		entries, err := p.Entries(q)
		p.must(err)
		if got := pathsOf(entries); got != want {
			t.Errorf("%+v: got %q, want %q", q, got, want)
		}
	}

	// Once early has been pruned, nothing shows that the clock was set back.
	var pages []Page
	for page, err := range p.pages(Query{Since: now.Add(time.Hour)}, 1) {
		p.must(err)
		if pages = append(pages, page); len(pages) == 1 {
			p.must(p.compact(rewrite{drop: []uint64{2}}))
		}
	}
	entries, err := EntriesIn(pages...)
	p.must(err)
	if got := pathsOf(entries); got != "early" {
		t.Errorf("with a prune between pages: got %q, want only early", got)
	}
}

func TestPagesComeFromTheLogIfTheIndexIsDamaged(t *testing.T) {
	for name, damage := range map[string]func(first, second []byte) []byte{
		"a changed line":    func(_, second []byte) []byte { return bytes.Replace(second, []byte("dir/b"), []byte("dir/x"), 1) },
		"another's line":    func(first, _ []byte) []byte { return bytes.Clone(first) },
		"a line cut in two": func(_, second []byte) []byte { return bytes.Clone(second[:len(second)/2]) },
	} {
		p := newProject(t)
		p.lose("dir/a", "a", 0)
		p.lose("dir/b", "b", 0)
		_, err := p.summary()
		p.must(err, p.index.db.Update(func(tx *bolt.Tx) error {
			entries := tx.Bucket([]byte(entriesBucket))
			return entries.Put(key(2), damage(entries.Get(key(1)), entries.Get(key(2))))
		}))
		var pages []Page
		for page, err := range p.pages(Query{}, 1) {
			p.must(err)
			pages = append(pages, page)
		}
		entries, err := EntriesIn(pages...)
		if got := pathsOf(entries); err != nil || got != "dir/a dir/b" {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func pathsOf(entries []Entry) string {
	var paths []string
	for _, e := range entries {
		paths = append(paths, e.Path)
	}
	return strings.Join(paths, " ")
}

func TestAStageHoldsItemsAsTheyWereAdded(t *testing.T) {
	p := newProject(t)
	items := []Item{
		{Path: "top"}, {Path: "top/ab"}, {Path: "top/abc", Content: []byte{}}, {Path: "top/a", LinkTo: "top/abc"},
		{Path: "top/ab/c", Source: Source{Entry: 3, Size: 4}}, {Path: "top/é"}, {Path: "top/è", Source: Source{Live: "x"}}, {Path: "other"},
	}
	stage, err := p.NewStage([][]Item{items[:3]})
	p.must(err, stage.Add([][]Item{items[3:7], items[7:]}, true))
	var got []Item
	for _, item := range slices.Concat(stage.trees...) {
		got = append(got, stage.unpack(item).Item)
	}
	if len(stage.trees) != 2 || !reflect.DeepEqual(got, items) {
		t.Errorf("got %d trees of %+v", len(stage.trees), got)
	}
	if stage.Add([][]Item{{{Path: "top/z"}}}, true) == nil {
		t.Error("an item outside its tree was taken")
	}
	p.must(stage.Close())
}
