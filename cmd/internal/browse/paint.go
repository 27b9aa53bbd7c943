package browse

import (
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
)

// tone is what a piece of text means. Nothing on screen depends on its colour alone.
type tone int

const (
	plain tone = iota
	strong
	faint
	selected
	accent
	good
	warning
	bad
)

func (m *model) paint(t tone, s string) string {
	style := lipgloss.NewStyle().Bold(t == strong).Faint(t == faint).Reverse(t == selected)
	// The terminal's own palette suits its background.
	if colour, ok := map[tone]ansi.BasicColor{accent: ansi.Cyan, good: ansi.Green, warning: ansi.Yellow, bad: ansi.Red}[t]; ok && m.colour {
		style = style.Foreground(colour)
	}
	return style.Render(s)
}

// fit cuts or pads s to exactly width cells.
func fit(s string, width int) string {
	s = ansi.Truncate(s, max(width, 0), "…")
	return s + strings.Repeat(" ", max(width-ansi.StringWidth(s), 0))
}

// spread puts left and right at the ends of width cells, cutting left if need be.
func spread(left, right string, width int) string {
	return fit(fit(left, width-ansi.StringWidth(right)-1)+" "+right, width)
}

// rule is a horizontal line with a title.
func (m *model) rule(title string, width int, focused bool) string {
	dash, tone := "─", faint
	if focused {
		dash, tone = "━", accent
	}
	if title != "" {
		title = " " + ansi.Truncate(title, width-3, "…") + " "
	}
	return m.paint(tone, dash) + m.paint(strong, title) + m.paint(tone, strings.Repeat(dash, max(width-1-ansi.StringWidth(title), 0)))
}

// block paints rows, and fills up to the given size.
func (m *model) block(rows []line, width, height int) []string {
	painted := make([]string, height)
	for i := range painted {
		var row line
		if i < len(rows) {
			row = rows[i]
		}
		painted[i] = m.paint(row.tone, fit(row.text, width))
	}
	return painted
}
