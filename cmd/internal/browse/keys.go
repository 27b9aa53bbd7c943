package browse

import (
	"context"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"github.com/keepfs/keepfs/cmd/internal/history/describe"
	"github.com/keepfs/keepfs/cmd/internal/project"
)

// farAway is a distance longer than any list.
const farAway = 1 << 30

// distance returns how many rows key moves in a pane of the given height.
func distance(key string, height int) int {
	return map[string]int{"up": -1, "down": 1, "pgup": -height, "pgdown": height, "home": -farAway, "end": farAway}[key]
}

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	name := key.String()
	if name == "alt+esc" { // how a terminal reports two in quick succession
		name = "esc"
	}
	if m.applying.running { // leaving now would hide how it ended
		return nil
	}
	askedToDismiss := m.notice.text == askDismiss
	m.notice = line{}
	switch {
	case name == "ctrl+x" && askedToDismiss:
		return m.dismissChosen()
	case name == "ctrl+c":
		return tea.Quit
	case m.planning.running:
		if name == "esc" {
			m.planning.stop()
		}
	case m.page != nil:
		m.page.scroll(distance(name, m.fullHeight()), m.width, m.fullHeight())
		if name == "esc" || name == "enter" || name == "q" {
			m.page = nil
		}
	case m.plan != nil:
		return m.pressOnPlan(name)
	case key.Text != "" && (m.typing || name != "space" && name != "?" && name != "/"):
		return m.setFilter(m.typed + key.Text)
	default:
		m.typing = false
		return m.pressOnMain(name)
	}
	return nil
}

func (m *model) pressOnPlan(key string) tea.Cmd {
	p := m.plan
	switch {
	case key == "esc", key == "q", key == "enter" && p.empty:
		m.plan = nil
	case key == "tab":
		return m.proposeOtherWay()
	case key == "enter" && p.conflicts:
		m.notice = line{"Later work is in the way: press f to go ahead all the same. It is kept.", warning}
	case key == "enter", key == "f" && p.conflicts:
		return m.carryOut()
	default:
		p.scroll(distance(key, m.fullHeight()), m.width, m.fullHeight())
	}
	return nil
}

func (m *model) pressOnMain(key string) tea.Cmd {
	switch key {
	case "?", "f1":
		m.page = help()
	case "/":
		m.typing = true
	case "backspace":
		_, size := utf8.DecodeLastRuneInString(m.typed)
		return m.setFilter(m.typed[:len(m.typed)-size])
	case "ctrl+u":
		return m.setFilter("")
	case "esc":
		return m.stepBack()
	case "tab":
		m.focus = (m.focus + 1) % panes
	case "shift+tab":
		m.focus = (m.focus + panes - 1) % panes
	case "right":
		if m.focus != onTree || !m.tree.unfold() {
			m.focus = min(m.focus+1, onPreview)
		}
	case "left":
		if m.focus == onTree && m.tree.fold() {
			return m.loadPreview()
		}
		m.focus = max(m.focus-1, onTimeline)
	case "space":
		m.markChosen(m.marks)
	case "enter":
		return m.restoreChosen()
	case "ctrl+z":
		return m.undoLast()
	case "ctrl+p":
		return m.togglePin()
	case "ctrl+x":
		m.notice = line{askDismiss, warning}
	case "ctrl+d":
		m.noDiff = !m.noDiff
		return m.loadPreview()
	case "ctrl+f":
		m.inContents, m.typing = !m.inContents, true
		return m.reload()
	case "ctrl+l":
		return m.nextLoss()
	case "ctrl+a":
		return m.markPrompt()
	case "ctrl+t":
		m.routine = !m.routine
		return m.reload()
	case "ctrl+r":
		return m.reload()
	default:
		return m.move(key)
	}
	return nil
}

func (m *model) move(key string) tea.Cmd {
	switch m.focus {
	case onTimeline:
		return m.moveInTimeline(distance(key, m.timelineHeight()))
	case onTree:
		before := m.tree.at
		m.tree.move(distance(key, m.treeHeight()), len(m.tree.rows))
		if m.tree.at != before {
			return m.loadPreview()
		}
	default:
		m.preview.scroll(distance(key, m.fullHeight()), m.width, m.fullHeight())
	}
	return nil
}

func (m *model) setFilter(typed string) tea.Cmd {
	changed := newFilter(typed) != newFilter(m.typed)
	m.typed, m.typing = typed, typed != ""
	if !changed {
		return nil
	}
	if m.focus == onPreview {
		m.focus = onTree
	}
	return m.loadTimeline(m.focus == onTree || typed == "")
}

// stepBack leaves one thing at a time, and at last the program.
func (m *model) stepBack() tea.Cmd {
	switch {
	case m.focus == onPreview && m.timeline.chosen() != nil:
		m.focus = onTree
	case m.typed != "":
		return m.setFilter("")
	case len(m.marks) > 0:
		m.marks, m.notice = marks{}, line{"Marks cleared.", plain}
	case m.focus == onTree && m.timeline.chosen() != nil:
		m.focus = onTimeline
	default:
		return tea.Quit
	}
	return nil
}

// markChosen toggles, in into, the event or path under the cursor.
func (m *model) markChosen(into marks) {
	if m.focus == onTimeline && m.timeline.chosen() != nil {
		into.toggle(m.tree.event, "", true, m.tree.filter)
	} else if n := m.tree.chosen(); n != nil {
		into.toggle(m.tree.event, n.path, n.isFolder(), m.tree.filter)
	}
}

// meant returns what is marked or, if nothing is, what is under the cursor.
func (m *model) meant() marks {
	chosen := m.marks.clone()
	if len(chosen) == 0 && m.timeline.filter == newFilter(m.typed) { // not what a search is about to replace
		m.markChosen(chosen)
	}
	return chosen
}

// restoreChosen proposes to restore what is meant.
func (m *model) restoreChosen() tea.Cmd {
	chosen := m.meant()
	if len(chosen) == 0 {
		return nil
	}
	return m.propose(request{marks: chosen, transient: m.routine})
}

func (m *model) undoLast() tea.Cmd {
	if m.lastRecovery == 0 {
		m.notice = line{"Nothing has been restored yet. To undo an event, choose it and press enter.", warning}
		return nil
	}
	return m.propose(request{marks: marks{m.lastRecovery: {"": {on: true}}}, way: asBefore})
}

func (m *model) togglePin() tea.Cmd {
	chosen := m.timeline.chosen()
	if chosen == nil {
		return nil
	}
	p, event := m.project, *chosen
	return m.pinning.start(m.ctx, 0, func(ctx context.Context) (update, error) {
		err := p.use(ctx, func(client *project.Client) error { return client.Pin(event.ID, !event.Pinned) })
		return func(m *model) tea.Cmd {
			m.notice = line{"Pinned " + describe.Event(&event), good}
			if event.Pinned {
				m.notice.text = "Unpinned " + describe.Event(&event)
			}
			return m.reload()
		}, err
	})
}
