package browse

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// line is text that is safe to print.
type line struct {
	text string
	tone tone
}

// pager is text that wraps and scrolls.
type pager struct {
	lines []line
	top   int // in lines

	width int
	rows  map[int][]string // lines as wrapped to width; a plan may have a million, so only those seen
	skip  int              // rows of the top line that are above the screen
}

func (p *pager) add(tone tone, texts ...string) {
	for _, text := range texts {
		p.lines = append(p.lines, line{text, tone})
	}
}

func (p *pager) wrapped(i int) []string {
	if p.rows[i] == nil {
		p.rows[i] = strings.Split(ansi.Wrap(p.lines[i].text, p.width, ""), "\n")
	}
	return p.rows[i]
}

// window returns the rows on a screen of the given size, and whether more follow.
func (p *pager) window(width, height int) (rows []line, more bool) {
	if p.width != width {
		p.width, p.rows, p.skip = width, map[int][]string{}, 0
	}
	for i := p.top; i < len(p.lines) && len(rows) <= p.skip+height; i++ {
		for _, row := range p.wrapped(i) {
			rows = append(rows, line{row, p.lines[i].tone})
		}
	}
	return rows[p.skip:min(len(rows), p.skip+height)], len(rows) > p.skip+height
}

// scroll moves by rows, stopping where the last fills the screen.
func (p *pager) scroll(by, width, height int) {
	if len(p.lines) == 0 {
		return
	}
	if by >= farAway {
		p.top, p.skip = max(len(p.lines)-height, p.top), 0
	} else if by <= -farAway {
		p.top, p.skip = 0, 0
	}
	for _, more := p.window(width, height); by > 0 && more; _, more = p.window(width, height) {
		by, p.skip = by-1, p.skip+1
		if p.skip == len(p.wrapped(p.top)) {
			p.top, p.skip = p.top+1, 0
		}
	}
	for ; by < 0 && p.top+p.skip > 0; by++ {
		p.skip--
		if p.skip < 0 {
			p.top--
			p.skip = len(p.wrapped(p.top)) - 1
		}
	}
}
