package session

import (
	"slices"
	"testing"

	"github.com/keepfs/keepfs/journal"
)

// fakeLog has a prompt for each turn, numbered from 1, and one event for each number in changing.
type fakeLog struct {
	turns    []string
	changing []uint64
}

func (l fakeLog) Marks() (marks []journal.Mark, _ error) {
	for i, turn := range l.turns {
		marks = append(marks, journal.Mark{ID: uint64(i + 1), Turn: turn})
	}
	return marks, nil
}

func (l fakeLog) Events(journal.EventQuery) (list journal.EventList, _ error) {
	for _, prompt := range slices.Backward(l.changing) {
		list.Events = append(list.Events, journal.Event{Prompt: prompt, Tally: journal.Tally{LastReal: 1}})
	}
	return list, nil
}

func TestAPromptIsFoundInEveryProjectThatItChanged(t *testing.T) {
	here := fakeLog{[]string{"", "both", "only there", "thanks"}, []uint64{1, 2}}
	others := func(journal.Mark) map[string]Log {
		return map[string]Log{"lib": fakeLog{[]string{"both", "only there", "thanks", ""}, []uint64{1, 2, 4}}, "read": fakeLog{turns: here.turns}}
	}
	for word, want := range map[string]struct{ here, there uint64 }{"1": {1, 0}, "#2": {2, 1}, "last": {3, 2}, "4": {4, 0}} {
		p, err := FindPrompt(here, word, others)
		var there uint64
		for _, part := range p.Elsewhere {
			there += part.ID
		}
		if err != nil || p.ID != want.here || there != want.there {
			t.Errorf("%s is %d here and %d there (%v), not %v", word, p.ID, there, err, want)
		}
	}
	if p, err := FindPrompt(here, "last", nil); err != nil || p.ID != 2 {
		t.Errorf("in one project, the last is %d (%v)", p.ID, err)
	}
	if _, err := FindPrompt(here, "9", others); err == nil {
		t.Error("a prompt that there never was is found")
	}
}
