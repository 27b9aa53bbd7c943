package text

import (
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// Size returns a byte count such as "38 MB".
func Size(bytes int64) string {
	return humanize.Bytes(uint64(max(bytes, 0)))
}

// Count returns n with its noun, such as "1 file" or "1,204 files".
func Count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "ry"), strings.HasSuffix(noun, "py"):
		noun = strings.TrimSuffix(noun, "y") + "ies"
	case strings.HasSuffix(noun, "ss"), strings.HasSuffix(noun, "ch"):
		noun += "es"
	default:
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

// When returns t as briefly as now allows, in a form that ParseTime reads back.
func When(t, now time.Time) string {
	t, now = t.Local(), now.Local()
	if _, twice := twin(t); twice {
		return t.Format(time.DateTime + "-07:00")
	}
	if t.Year() == now.Year() && t.YearDay() == now.YearDay() {
		return t.Format(time.TimeOnly)
	}
	return t.Format(time.DateTime)
}

// Shorten cuts s to at most width characters, marking the cut.
func Shorten(s string, width int) string {
	runes := []rune(s)
	if len(runes) <= width {
		return s
	}
	return string(runes[:max(width-1, 0)]) + "…"
}

// Some joins the first few names and counts the others: "data/, notes.txt and 2 more".
func Some(names []string, few int) string {
	if len(names) <= few {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:few], ", "), len(names)-few)
}
