package text

import (
	"os/exec"
	"runtime"
	"testing"
)

func TestEscape(t *testing.T) {
	for input, want := range map[string]string{
		"day 1/日本語": "day 1/日本語", "a\nb\tc": `a\nb\tc`, "\x1b[2J": `\x1b[2J`, "caf\xe9": `caf\xe9`,
		"\u009b": `\xc2\x9b`, "gpj.\u202eexe": `gpj.\xe2\x80\xaeexe`,
	} {
		if got := Escape(input); got != want {
			t.Errorf("%q became %q, not %q", input, got, want)
		}
	}
}

func TestAShellReadsQuotedWordsBack(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs bash")
	}
	for _, word := range []string{"plain", "", "two words", "it's", "$(echo x)", "*", "~", "#", "a\nb", "it's\\n\t", "\x1bfed", "caf\xe9"} {
		quoted := Quote(word)
		got, err := exec.Command("bash", "-c", "printf '<%s>' "+Words([]string{word, "end"})).Output()
		if err != nil || string(got) != "<"+word+"><end>" || Escape(quoted) != quoted {
			t.Errorf("%q was quoted as %q, and read as %q: %v", word, quoted, got, err)
		}
	}
}
