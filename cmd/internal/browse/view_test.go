package browse

import (
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/keepfs/keepfs/journal"
)

func TestEveryScreenFitsEverySize(t *testing.T) {
	name := strings.Repeat("日本語\x1b[2J\n", 20)
	m := newModel(t.Context(), Options{Dir: "/" + name, Filter: name})
	m.timeline.Events = []journal.Event{{ID: 123456, Time: time.Now(), Command: name, Starter: name, Prompt: 1, Pinned: true, UndoneBy: 123457}}
	m.timeline.prompts = map[uint64]journal.Mark{1: {Prompt: name}}
	path := strings.Repeat("deep/", 30) + name
	m.tree.show(buildTree(changes{path: {Op: journal.Unlink, Path: path}}, filter{}, &m.timeline.Judgement), false)
	m.preview.add(plain, printable(name), strings.Repeat("word ", 500))
	for _, page := range []*pager{nil, help()} {
		for focus := range panes {
			for _, size := range []tea.WindowSizeMsg{{Width: 80, Height: 24}, {Width: minWidth, Height: minHeight}, {Width: 211, Height: 61}} {
				m.page, m.focus = page, focus
				m.Update(size)
				screen := m.View().Content
				rows := strings.Split(screen, "\n")
				if len(rows) != size.Height || strings.Contains(screen, "\x1b[2J") {
					t.Fatalf("%d rows at %v: %q", len(rows), size, screen)
				}
				for _, row := range rows {
					if ansi.StringWidth(row) > size.Width {
						t.Errorf("too wide at %v: %q", size, row)
					}
				}
			}
		}
	}
}

func TestAPagerScrollsThroughWrappedLines(t *testing.T) {
	var p pager
	p.add(plain, "aaaabbbbcccc", "d", "eeeeffff")
	for _, step := range []struct {
		by   int
		want string
	}{{1, "bbbb cccc"}, {2, "d eeee"}, {9, "eeee ffff"}, {-2, "cccc d"}, {-farAway, "aaaa bbbb"}, {farAway, "eeee ffff"}} {
		p.scroll(step.by, 4, 2)
		if rows, _ := p.window(4, 2); rows[0].text+" "+rows[1].text != step.want {
			t.Errorf("after %d: %v, want %q", step.by, rows, step.want)
		}
	}
}
