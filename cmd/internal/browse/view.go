package browse

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize"

	"github.com/keepfs/keepfs/cmd/internal/history/describe"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// The smallest terminal that has room for every pane.
const minWidth, minHeight = 40, 10

// fullHeight is the rows that are left by the header, a rule, the status line and the keys.
func (m *model) fullHeight() int { return max(m.height-4, 1) }

func (m *model) timelineHeight() int {
	return max(min(m.fullHeight()*2/5, len(m.timeline.rows())), 2)
}

func (m *model) treeHeight() int { return max(m.fullHeight()-m.timelineHeight()-1, 1) }

// View is for Bubble Tea.
func (m *model) View() tea.View {
	view := tea.NewView(ansi.Wrap("Make this window larger, or press ^C.", m.width, ""))
	if m.width >= minWidth && m.height >= minHeight {
		view.Content = strings.Join(slices.Concat([]string{m.header()}, m.body(), []string{m.status(), m.keyLine()}), "\n")
	}
	view.AltScreen = true
	return view
}

func (m *model) body() []string {
	switch {
	case m.page != nil:
		return m.pagerPane("", m.page, m.width, m.fullHeight(), true)
	case m.plan != nil:
		return m.pagerPane("Plan: nothing has been changed yet", &m.plan.pager, m.width, m.fullHeight(), true)
	case len(m.timeline.Events) == 0:
		return m.pagerPane("Events", m.noEvents(), m.width, m.fullHeight(), true)
	case m.focus == onPreview:
		return m.pagerPane(m.preview.title, &m.preview.pager, m.width, m.fullHeight(), true)
	}
	treeWidth := min(m.width/2, 70)
	rows := m.treePane(treeWidth)
	for i, row := range m.pagerPane(m.preview.title, &m.preview.pager, m.width-treeWidth-3, m.treeHeight(), false) {
		divider := " │ "
		if i == 0 {
			divider = "─┬─"
		}
		rows[i] += m.paint(faint, divider) + row
	}
	return append(m.timelinePane(), rows...)
}

func (m *model) pagerPane(title string, p *pager, width, height int, focused bool) []string {
	rows, more := p.window(width, height)
	if more {
		title = strings.TrimSpace(title + " (more below)")
	}
	return append([]string{m.rule(title, width, focused)}, m.block(rows, width, height)...)
}

func (m *model) noEvents() *pager {
	var page pager
	switch t := &m.timeline; {
	case t.loading.running:
	case !t.filter.none():
		page.add(plain, "", fmt.Sprintf("No changed file's path or contents, no command and no prompt has %s.", text.Quote(strings.TrimSpace(m.typed))))
		page.add(faint, "esc clears the filter. ^T shows or hides routine work.")
	default:
		page.add(plain, "", "Nothing was deleted or overwritten while keepfs was protecting this project.")
		if t.Routine > 0 {
			page.add(faint, "^T shows "+text.Count(t.Routine, "routine event")+".")
		}
	}
	return &page
}

func (m *model) header() string {
	left := m.paint(strong, "keepfs: "+text.Shorten(text.Escape(filepath.Base(m.project.dir)), m.width/4)) + "   "
	label := "Filter: "
	if m.inContents || len(m.timeline.found) > 0 {
		label = "In contents: "
	}
	switch {
	case m.plan != nil || m.page != nil:
	case m.typing:
		left += label + m.paint(accent, text.Escape(m.typed)) + m.paint(selected, " ")
	case m.typed != "":
		left += label + m.paint(accent, text.Escape(m.typed))
	default:
		left += m.paint(faint, "Type to find a file, a command or some text")
	}
	var right []string
	if n := m.marks.count(); n > 0 {
		right = append(right, m.paint(accent, fmt.Sprintf("%d marked", n)))
	}
	if m.timeline.cover != "" {
		right = append(right, m.paint(warning, m.timeline.cover))
	}
	return spread(left, strings.Join(right, "  "), m.width)
}

func (m *model) status() string {
	status := m.notice
	switch event := m.timeline.chosen(); {
	case m.applying.running:
		status = line{fmt.Sprintf("Restoring: %d%%", m.progress.Load()), accent}
	case m.planning.running:
		status = line{"Working out the plan…", accent}
	case status.text != "", m.plan != nil, m.page != nil:
	case m.timeline.loading.running:
		status = line{"Looking…", accent}
	case event != nil:
		by := cmp.Or(text.Escape(event.Starter), "a program")
		status = line{fmt.Sprintf("%s, %s ran: %s", humanize.Time(event.Time), by, describe.Command(event, m.width)), faint}
	}
	return m.paint(status.tone, fit(status.text, m.width))
}

// keyLine shows as many of the keys as fit.
func (m *model) keyLine() string {
	shown := ""
	for _, key := range m.keysNow() {
		if name, action, _ := strings.Cut(key, " "); ansi.StringWidth(shown+key) <= m.width {
			shown += m.paint(strong, name) + " " + action + "  "
		}
	}
	return strings.TrimRight(shown, " ")
}
