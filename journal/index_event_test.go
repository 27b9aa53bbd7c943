package journal

import (
	"errors"
	"math"
	"reflect"
	"testing"
	"time"
)

func TestTheIndexGivesBackEventsAsTheyWere(t *testing.T) {
	full := Event{
		ID: math.MaxUint64, Time: time.Unix(1_700_000_000, 999_999_999), End: time.Unix(-5, 1), Command: "rm\t'a\nb' ü\x00",
		Pinned: true, AsOf: Moment{time.Unix(1<<34, 0), "before"}, Launch: -7,
		Tally: Tally{Entries: 3, Real: Counts{Bytes: 1 << 50}, Places: []Place{{"data/", 4096}, {"", 0}}},
	}
	for _, want := range []Event{{}, full} {
		if got, err := unframeEvent(frameEvent(&want)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%+v came back as %+v, %v", want, got, err)
		}
	}
	body, _ := unframe(frameEvent(&full))
	for length := range len(body) {
		if _, err := unframeEvent(frame(nil, body[:length])); !errors.Is(err, errBadLine) {
			t.Errorf("the first %d bytes of an event gave %v", length, err)
		}
	}
	if _, err := unframeEvent(frame(nil, append(body, 0))); !errors.Is(err, errBadLine) {
		t.Errorf("an event with one more field gave %v", err)
	}
}
