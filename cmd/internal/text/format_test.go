package text

import "testing"

func TestWording(t *testing.T) {
	for _, test := range [][2]string{
		{Size(38_000_000), "38 MB"},
		{Count(1, "entry"), "1 entry"},
		{Count(1204, "entry"), "1,204 entries"},
		{Count(0, "process"), "0 processes"},
		{Shorten("日本語です", 4), "日本語…"},
		{Shorten("fits", 4), "fits"},
		{Some([]string{"a", "b"}, 2), "a, b"},
		{Some([]string{"a", "b", "c", "d"}, 2), "a, b and 2 more"},
	} {
		if got, want := test[0], test[1]; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
