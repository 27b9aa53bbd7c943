package losses

import (
	"maps"
	"testing"
	"time"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// act is one entry of a made-up log, with what a reading would find out about its version.
type act struct {
	event uint64
	op    journal.Op
	path  string
	size  int64
	flags journal.Flags
	found func(*facts)
}

func livesOn(f *facts) { f.livesOn = true }

// play tells the story of acts, which are numbered from 1.
func play(events map[uint64]*journal.Event, acts ...act) (*story, *class.Tree) {
	const regular = 0o100644
	var entries []journal.Entry
	for i, a := range acts {
		e := journal.Entry{ID: uint64(i + 1), Event: a.event, Op: a.op, Path: a.path, Flags: a.flags, Meta: journal.Meta{Mode: regular, Size: a.size}}
		if e.Destroys() {
			e.Flags |= journal.Kept
		}
		if events[a.event] == nil {
			events[a.event] = &journal.Event{}
		}
		events[a.event].ID, entries = a.event, append(entries, e)
	}
	tree := &class.Tree{Has: func(path string) bool { return path == "db" }}
	s := tell(entries, events, tree)
	for _, v := range s.versions {
		if found := acts[v.ID-1].found; found != nil {
			found(&v.facts)
		}
		v.Verdict = judge(v.facts)
	}
	return s, tree
}

func TestRanks(t *testing.T) {
	const unlink, write, create, tidy = journal.Unlink, journal.Write, journal.Create, journal.Housekeeping
	const noise, spare, edit, loss, missing = journal.RankNoise, journal.RankSpare, journal.RankEdit, journal.RankLoss, journal.RankMissing
	type ranks = map[uint64]journal.Rank
	inGit := func(f *facts) { f.inGit = true }
	for name, test := range map[string]struct {
		acts  []act
		today int64 // the size of each file
		want  ranks
	}{
		"only the last loss of a missing file outlives its age": {
			[]act{{1, unlink, "a", 50, 0, nil}, {2, write, "a", 50, 0, livesOn}, {3, unlink, "a", 50, 0, nil}}, -1, ranks{1: loss, 2: edit, 3: missing}},
		"a stub does not stand in for a missing file": {
			[]act{{1, unlink, "a", 500, 0, nil}, {2, write, "a", 8, 0, livesOn}}, 9, ranks{1: missing, 2: edit}},
		"a file that was replaced is not missing": {[]act{{1, write, "a", 50, 0, nil}}, 50, ranks{1: loss}},
		"what a recovery displaced is a loss": {
			[]act{{9, write, "a", 50, 0, nil}, {9, unlink, "node_modules/a", 50, 0, nil}}, 50, ranks{1: loss, 2: journal.RankGenerated}},
		"a loss keeps the version that it was thrown back to": {
			[]act{{1, write, "a", 50, 0, func(f *facts) { f.thrownBack = true }}, {2, write, "a", 50, 0, inGit}, {3, write, "a", 50, 0, inGit}},
			50, ranks{1: loss, 2: loss, 3: spare}},
		"a lost database keeps its journal": {
			[]act{{1, write, "db-wal", 50, 0, nil}, {2, write, "db", 50, 0, nil}, {3, write, "db-wal", 50, 0, nil}, {4, write, "db-wal", 50, 0, nil}, {4, write, "db-shm", 50, 0, nil}},
			50, ranks{1: edit, 2: loss, 3: loss, 4: edit, 5: noise}},
		"a lost branch keeps the objects that were there": {
			[]act{
				{1, unlink, ".git/objects/aa/earlier", 9, tidy, nil},
				{2, unlink, ".git/refs/heads/work", 9, 0, func(f *facts) { f.dropsCommits = true }},
				{3, unlink, ".git/objects/bb/needed", 9, tidy, nil}, {3, unlink, "other/.git/objects/cc/foreign", 9, tidy, nil},
				{3, create, ".git/objects/pack/newer", 9, 0, nil}, {4, unlink, ".git/objects/pack/newer", 9, tidy, nil},
			}, -1, ranks{1: noise, 2: missing, 3: missing, 4: noise, 6: noise}},
	} {
		s, tree := play(map[uint64]*journal.Event{9: {Recovery: true}}, test.acts...)
		findMissing(s.versions, func(*Version) int64 { return test.today })
		got := ranks{}
		for _, ranked := range rankAll(s, tree) {
			got[ranked.Entry] = ranked.Rank
		}
		if !maps.Equal(got, test.want) {
			t.Errorf("%s: the ranks are %v", name, got)
		}
	}
}

func TestAPinnedRefPinsItsObjects(t *testing.T) {
	s, tree := play(map[uint64]*journal.Event{1: {Pinned: true}},
		act{1, journal.Unlink, ".git/refs/heads/work", 9, 0, nil}, act{2, journal.Unlink, ".git/objects/bb/needed", 9, journal.Housekeeping, nil})
	if ranking := rankAll(s, tree); !ranking[1].Pinned {
		t.Errorf("the ranking is %v", ranking)
	}
}

func TestOnlyANewRunOfItsWriterMakesAnOutput(t *testing.T) {
	run := func(command string, launch int64) *journal.Event {
		return &journal.Event{Command: command, Launch: launch, End: time.Now()}
	}
	for name, test := range map[string]struct {
		first, between, last *journal.Event
		want                 bool
	}{
		"a new run":                  {run("make", 1), nil, run("make", 2), true},
		"a server that saves again":  {run("serve", 1), nil, run("serve", 1), false},
		"another command":            {run("make", 1), nil, run("make clean", 2), false},
		"an editor or a file tool":   {run("Write app", 0), nil, run("Write app", 0), false},
		"somebody has added to it":   {run("make", 1), run("echo", 3), run("make", 2), false},
		"its writer has added to it": {run("make", 1), run("make", 3), run("make", 2), true},
	} {
		acts := []act{{event: 1, op: journal.Create, path: "app"}, {event: 3, op: journal.Write, path: "app"}}
		if test.between != nil {
			acts = []act{acts[0], {event: 2, op: journal.Write, path: "app", flags: journal.Append}, acts[1]}
		}
		s, _ := play(map[uint64]*journal.Event{1: test.first, 2: test.between, 3: test.last}, acts...)
		if got := s.versions[0].rerun; got != test.want {
			t.Errorf("%s: rerun is %v", name, got)
		}
	}
}
