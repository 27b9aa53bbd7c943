package search

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func scan(t *testing.T, expression, content string, limit int) Result {
	t.Helper()
	pattern, err := Compile(expression)
	if err != nil {
		t.Fatal(err)
	}
	result, err := pattern.Scanner().Scan(strings.NewReader(content), limit)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestItFindsWhatRegexpFinds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	some := func(n int, of ...string) (s string) {
		for range n {
			s += of[random.IntN(len(of))]
		}
		return s
	}
	for range 3000 {
		expression := some(1, "", "(?i)") + some(1+random.IntN(5), "a", "b", "ab", "я", "K", "[ab]", "[^a]", `\d{2}`, "a+", "b*", "(ab)+",
			"(a|bя)", "(ab|1|)", "|", ".", "^", "$", `\b`, `\s`, "a?", "[а-я]", strings.Repeat("a", 70))
		content := some(200, "a", "b", "A", "я", "Я", "k", "1", " ", "\xff", "\n", "\n", strings.Repeat("a", 9))
		var want, got []int
		exact := regexp.MustCompile(expression)
		for i, line := range strings.Split(strings.TrimSuffix(content, "\n"), "\n") {
			if exact.MatchString(line) {
				want = append(want, i+1)
			}
		}
		for _, line := range scan(t, expression, content, 1000).Lines {
			got = append(got, line.Number)
		}
		if !slices.Equal(got, want) {
			t.Fatalf("%q in %q: lines %v, want %v", expression, content, got, want)
		}
	}
}

func TestLinesAreWholeAcrossChunks(t *testing.T) {
	filler := strings.Repeat("x\n", chunkSize/2-1)
	long := strings.Repeat("y", 2*longestLine-3) + "needle" + strings.Repeat("y", 1000)
	got := scan(t, "needle(y|$)", filler+"needle\r\n"+long+"\nlast needle", 10).Lines
	want := []Line{
		{chunkSize / 2, "needle"},
		{chunkSize/2 + 1, "…" + strings.Repeat("y", 100) + "needle" + strings.Repeat("y", 294) + "…"},
		{chunkSize/2 + 2, "last needle"},
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestBinaryFilesAndTheLimit(t *testing.T) {
	if got := scan(t, "a", "\x00a\na\n", 10); !got.Binary || len(got.Lines) > 0 {
		t.Errorf("in a binary file: %+v", got)
	}
	if got := scan(t, "b", "\x00a\n", 10); got.Found() {
		t.Errorf("in a binary file without it: %+v", got)
	}
	if got := scan(t, "a", "a\na\na\n", 2); !got.More || len(got.Lines) != 2 {
		t.Errorf("past the limit: %+v", got)
	}
}
