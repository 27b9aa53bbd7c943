package losses

import (
	"testing"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
	"github.com/keepfs/keepfs/restore/sqlite"
)

func TestWhatIsAProgramsOrdinaryWork(t *testing.T) {
	for _, c := range []struct {
		loss          sqlite.Loss
		command       string
		served, churn bool
	}{
		{sqlite.Loss{Table: "customers", Before: 300}, "node server.js", true, false},
		{sqlite.Loss{Table: "todos", Before: 5}, "node server.js", true, true},
		{sqlite.Loss{Table: "todos", Before: 5}, "python3 reset.py", false, false},
		{sqlite.Loss{Table: "todos", Before: 2, After: 1}, "node server.js", false, true},
		{sqlite.Loss{Table: "todos", Before: 1}, "sqlite3 dev.db 'delete from Todos'", true, false},
		{sqlite.Loss{Table: "django_session", Before: 90}, "python3 manage.py runserver", false, true},
		{sqlite.Loss{Table: "sessions", Before: 90, Dropped: true}, "python3 reset.py", true, false},
		{sqlite.Loss{Table: "clocks", Before: 90}, "python3 reset.py", true, false},
		{sqlite.Loss{Table: "jobs", Before: 90}, "python3 reset.py", true, false},
		{sqlite.Loss{Table: "workout_sessions", Before: 90}, "python3 reset.py", true, false},
		{sqlite.Loss{Table: "users", Before: 12, After: 12, Replaced: true}, "python3 seed.py", true, false},
	} {
		database := &restore.Version{}
		if c.served {
			database.Log = &restore.Version{}
		}
		if got := isChurn(c.loss, &journal.Event{Command: c.command}, restore.DatabaseChange{Before: database, After: database}); got != c.churn {
			t.Errorf("that %+v by %q is ordinary is %v", c.loss, c.command, got)
		}
	}
}

func TestATableThatAnAgentEmptiesIsLostHoweverSmall(t *testing.T) {
	served := &restore.Version{Log: &restore.Version{}}
	if isChurn(sqlite.Loss{Table: "users", Before: 1}, &journal.Event{Command: "npm run reset", Prompt: 1}, restore.DatabaseChange{Before: served, After: served}) {
		t.Error("it was taken for ordinary work")
	}
}

func TestLostRowsInWords(t *testing.T) {
	got := tellRows([]sqlite.Loss{
		{Table: "a", Before: 900, After: 1, Estimated: true}, {Table: "b", Before: 1, Dropped: true}, {Table: "c", Before: 3}, {Table: "d", Before: 2},
	})
	if want := "a went from about 900 rows to 1; b was dropped, with its 1 row; c went from 3 rows to 0; 1 more table lost rows"; got != want {
		t.Errorf("it says %q", got)
	}
}
