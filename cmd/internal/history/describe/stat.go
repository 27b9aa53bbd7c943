package describe

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/keepfs/keepfs/cmd/internal/text"
)

// FileDiff is one file's part of a patch.
type FileDiff struct {
	Path string
	Diff string // as from Diff
}

// Renamed returns the diff of a file that was only moved.
func Renamed(from, to string) FileDiff {
	return FileDiff{from + " => " + to, fmt.Sprintf("diff --git %s %s\nsimilarity index 100%%\nrename from %s\nrename to %s\n",
		patchName("a/"+from), patchName("b/"+to), patchName(from), patchName(to))}
}

// count returns the lines that d adds and removes, or what kept them from being compared.
func (d FileDiff) count() (added, removed int, uncompared string) {
	inHunks := false
	for line := range strings.Lines(d.Diff) {
		inHunks = (inHunks || line[0] == '@') && !strings.HasPrefix(line, "diff ")
		switch {
		case inHunks && line[0] == '+':
			added++
		case inHunks && line[0] == '-':
			removed++
		case strings.HasPrefix(line, "Binary files "):
			uncompared = "Bin"
		case strings.HasPrefix(line, "Large files "):
			uncompared = "Large"
		}
	}
	return added, removed, uncompared
}

// Stat sums up diffs as git diff --stat does.
func Stat(diffs []FileDiff) string {
	const longestBar, widestName = 40, 60
	if len(diffs) == 0 {
		return ""
	}
	var nameWidth, most, allAdded, allRemoved int
	files := map[string]bool{}
	for _, d := range diffs {
		added, removed, _ := d.count()
		nameWidth = min(max(nameWidth, utf8.RuneCountInString(text.Escape(d.Path))), widestName)
		most, allAdded, allRemoved, files[d.Path] = max(most, added+removed), allAdded+added, allRemoved+removed, true
	}
	scale := max(most, longestBar)
	bar := func(sign string, lines int) string { return strings.Repeat(sign, (lines*longestBar+scale-1)/scale) }
	var out strings.Builder
	for _, d := range diffs {
		added, removed, amount := d.count()
		if amount == "" {
			amount = fmt.Sprintf("%*d %s%s", len(strconv.Itoa(most)), added+removed, bar("+", added), bar("-", removed))
		}
		fmt.Fprintf(&out, " %-*s | %s\n", nameWidth, text.Escape(d.Path), strings.TrimRight(amount, " "))
	}
	fmt.Fprintf(&out, " %s changed", text.Count(len(files), "file"))
	if allAdded > 0 {
		fmt.Fprintf(&out, ", %s(+)", text.Count(allAdded, "insertion"))
	}
	if allRemoved > 0 {
		fmt.Fprintf(&out, ", %s(-)", text.Count(allRemoved, "deletion"))
	}
	return out.String() + "\n"
}
