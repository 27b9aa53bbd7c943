package browse

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"github.com/keepfs/keepfs/cmd/internal/history/describe"
	"github.com/keepfs/keepfs/cmd/internal/session"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// listRow puts the cursor and the mark before a row of the timeline or the tree.
func (m *model) listRow(row line, in pane, chosen bool, marked extent) line {
	pointer := " "
	if marked != unmarked {
		row.tone = accent
	}
	if chosen {
		pointer, row.tone = ">", strong
		if m.focus == in {
			row.tone = selected
		}
	}
	return line{pointer + [...]string{unmarked: " ", partly: "~", wholly: "*"}[marked] + row.text, row.tone}
}

// timelineRow is an event, or the prompt that heads it and those below.
type timelineRow struct {
	event   int
	heading bool
}

func (t *timeline) rows() (rows []timelineRow) {
	for i := range t.Events {
		if prompt := t.Events[i].Prompt; prompt != 0 && (i == 0 || t.Events[i-1].Prompt != prompt) {
			rows = append(rows, timelineRow{i, true})
		}
		rows = append(rows, timelineRow{i, false})
	}
	return rows
}

// onScreen scrolls to the chosen event and its heading, and returns the rows that fit.
func (t *timeline) onScreen(height int) []timelineRow {
	rows := t.rows()
	view := cursor{
		at:  slices.Index(rows, timelineRow{t.at, false}),
		top: min(t.top, slices.IndexFunc(rows, func(row timelineRow) bool { return row.event == t.at })),
	}
	from, to := view.window(height, len(rows))
	t.top = from
	return rows[from:to]
}

func (m *model) timelinePane() []string {
	t, now := &m.timeline, time.Now()
	shown := t.onScreen(m.timelineHeight())
	var numberWidth, timeWidth, commandWidth int
	for _, row := range shown {
		event := &t.Events[row.event]
		numberWidth, timeWidth = max(numberWidth, len(strconv.FormatUint(event.ID, 10))), max(timeWidth, len(when(event.Time, now)))
		commandWidth = min(max(commandWidth, ansi.StringWidth(describe.Command(event, m.width))), m.width*3/10)
	}
	var rows []line
	for _, at := range shown {
		event := &t.Events[at.event]
		if at.heading {
			rows = append(rows, line{fmt.Sprintf("  Prompt %d: %s", event.Prompt, session.PromptWords(t.prompts[event.Prompt], m.width)), strong})
			continue
		}
		columns := fmt.Sprintf("%*d  %*s  %s  %s", numberWidth, event.ID, timeWidth, when(event.Time, now),
			fit(describe.Command(event, commandWidth), commandWidth), describe.Effect(event))
		if event.Prompt != 0 {
			columns = "│ " + columns
		}
		if badges := t.Badge(*event) + describe.Marks(event); badges != "" {
			columns = spread(columns, badges, m.width-2)
		}
		row := line{columns, plain}
		if t.Lost(*event) > 0 {
			row.tone = warning
		} else if event.Routine() || t.Trivial(event) {
			row.tone = faint
		}
		rows = append(rows, m.listRow(row, onTimeline, at.event == t.at, m.marks.extent(event.ID, "", true, filter{})))
	}
	title := fmt.Sprintf("Events, newest first: %d of %d", t.at+1, len(t.Events))
	if t.More {
		title += "+"
	}
	if t.Routine > 0 {
		title += fmt.Sprintf(" (^T shows %d routine)", t.Routine)
	}
	return append([]string{m.rule(title, m.width, m.focus == onTimeline)}, m.block(rows, m.width, m.timelineHeight())...)
}

// when is shorter than text.When, since nobody has to type it back.
func when(t, now time.Time) string {
	switch t = t.Local(); {
	case t.Year() != now.Year():
		return t.Format(time.DateOnly)
	case t.YearDay() != now.YearDay():
		return t.Format("Jan _2 15:04")
	}
	return t.Format(time.TimeOnly)
}

func (m *model) treePane(width int) []string {
	t := &m.tree
	from, to := t.window(m.treeHeight(), len(t.rows))
	var rows []line
	for i := from; i < to; i++ {
		n := t.rows[i]
		rows = append(rows, m.listRow(t.row(n, width-2), onTree, i == t.at, m.marks.extent(t.event, n.path, n.isFolder(), t.filter)))
	}
	title := "Files"
	switch {
	case t.loading.running && t.read > 0:
		title = "Reading: " + text.Count(t.read, "entry") + "…"
	case t.root != nil && !t.filter.none():
		title = text.Count(t.root.files, "matching file")
	case t.root != nil:
		title = text.Count(t.root.files, "file")
	}
	return append([]string{m.rule(title, width, m.focus == onTree)}, m.block(rows, width, m.treeHeight())...)
}

func (t *tree) row(n *node, width int) line {
	icon, name, tone := "  ", text.Escape(n.name()), plain
	var what string
	if n.isFolder() {
		name += "/"
	}
	switch e := n.entry; {
	case len(n.children) > 0:
		icon, what = "▸ ", text.Count(n.files, "file")
		if t.open[n.path] {
			icon = "▾ "
		}
	case e.Destroys() && !e.Restorable():
		what, tone = "not kept", bad
	case !e.Destroys():
		what, tone = describe.Change(e), faint
	default:
		what = describe.Change(e)
	}
	return line{spread(strings.Repeat(" ", min(2*n.depth(), width/3))+icon+name, what, width), tone}
}
