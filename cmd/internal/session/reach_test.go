package session

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

func TestASessionHasMadeOnlyWhatChangedWithinItsCalls(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "file"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	past, future := time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	for name, c := range map[string]struct {
		work Work
		want bool
	}{
		"it made the folder":           {Work{Path: dir, To: future}, true},
		"it made the only file":        {Work{Path: filepath.Join(dir, "file"), To: future}, true},
		"the file came after its call": {Work{Path: dir, To: past}, false},
		"the file was there before":    {Work{dir, future, future}, false},
		"it made another file":         {Work{Path: filepath.Join(dir, "other"), To: future}, false},
	} {
		if got := (&Session{Work: []Work{c.work}}).Made(dir); got != c.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestOnlyWhatIsParkedOutlastsTheTurn(t *testing.T) {
	parked := t.TempDir()
	gone := filepath.Join(parked, "gone")
	reach := Reach{Held: []string{"/edited", parked, gone}, New: []string{parked}, Parked: []string{parked, gone}}
	if reach.EndTurn(); !slices.Equal(reach.Held, []string{parked}) || len(reach.New) > 0 {
		t.Errorf("got %+v", reach)
	}
}
