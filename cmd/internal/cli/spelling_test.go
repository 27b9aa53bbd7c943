package cli

import (
	"testing"
)

func TestRespell(t *testing.T) {
	recorded := []string{"Data/Saves/one.txt", "cafe\u0301/menu", "notes.txt"}
	for typed, want := range map[string]string{
		"data": "Data", "DATA/saves/One.TXT": "Data/Saves/one.txt", "Caf\u00e9": "cafe\u0301", "dat": "", "notes.txt/x": "",
	} {
		if got, found := respell(typed, recorded); found != (want != "") || found && got != want {
			t.Errorf("%q is spelled %q (%t), not %q", typed, got, found, want)
		}
	}
}
