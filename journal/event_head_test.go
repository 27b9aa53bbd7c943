package journal

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"
)

func TestAnEventsHeadReadsAsItsJSONDoes(t *testing.T) {
	now := time.Date(2026, 5, 31, 12, 0, 0, 5, time.UTC)
	tally := Tally{Entries: 1}
	for _, event := range []Event{
		{ID: 1, Time: now},
		{ID: 2, Time: now, End: now, Command: "rm <a> && \"b\"\\\n\x01\b\xff\u2028 день 😀", Tally: tally},
		{ID: 3, Time: now, Command: `,"tally":`, Program: "rm", Starter: "sh", Run: "r", Prompt: 7, Checkpoint: true, Tally: tally},
		{ID: 4, Time: now, Recovery: true, Checkpoint: true, Tally: tally},
		{ID: 5, Time: now, Checkpoint: true, UndoneBy: 6, Tally: tally},
	} {
		body, _ := json.Marshal(event)
		var want Event
		if err := json.Unmarshal(body, &want); err != nil {
			t.Fatal(err)
		}
		got, err := parseEventHead(body)
		got.Tally = want.Tally
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", body, got, err)
		}
	}
}
