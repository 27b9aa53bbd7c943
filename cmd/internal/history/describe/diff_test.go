package describe

import "testing"

func TestATerminalGetsColoursButNoneOfTheFilesOwnEscapes(t *testing.T) {
	const diff = "--- a/f\n@@ -1 +1 @@\n same\ttab\n--- old\n+\x1b[2J\n"
	for colour, want := range map[bool]string{
		false: "--- a/f\n@@ -1 +1 @@\n same\ttab\n--- old\n+\\x1b[2J\n",
		true:  "\x1b[1m--- a/f\x1b[0m\n\x1b[36m@@ -1 +1 @@\x1b[0m\n same\ttab\n\x1b[31m--- old\x1b[0m\n\x1b[32m+\\x1b[2J\x1b[0m\n",
	} {
		if got := ForTerminal(diff, colour); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
