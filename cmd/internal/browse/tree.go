package browse

import (
	"context"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/keepfs/keepfs/cmd/internal/history"
	"github.com/keepfs/keepfs/journal"
)

// tree is the chosen event's files.
type tree struct {
	cursor
	event   uint64
	filter  filter // that its paths have passed
	root    *node  // nil until loaded
	read    int    // entries so far
	open    map[string]bool
	rows    []*node
	loading task
}

// firstEntries is how many of an event's entries are shown before the others are read.
const firstEntries = 2000

func (t *tree) chosen() *node {
	if len(t.rows) == 0 {
		return nil
	}
	return t.rows[t.at]
}

// loadTree starts on the files of the timeline's chosen event.
func (m *model) loadTree() tea.Cmd {
	t, event := &m.tree, m.timeline.chosen()
	t.loading.stop()
	if event == nil {
		*t = tree{}
		return m.loadPreview()
	}
	filter := m.timeline.filter
	if m.timeline.matchesWhole(event) {
		filter.text = ""
	}
	filter.found = m.timeline.found[event.ID]
	if t.event != event.ID || t.filter != filter {
		*t = tree{event: event.ID, filter: filter}
	}
	t.read = 0
	if filter.found != nil {
		t.show(buildTree(filter.changes(), filter, &m.timeline.Judgement), m.focus != onTimeline)
		return m.loadPreview()
	}
	query := journal.Query{Event: event.ID, Scope: filter.scope(), Limit: firstEntries}
	return tea.Batch(m.loadPreview(), m.readTree(query, changes{}, settle))
}

// readTree adds a page to c. It shows the first page at once, and the whole after the last.
func (m *model) readTree(query journal.Query, c changes, delay time.Duration) tea.Cmd {
	p, filter, transient, first := m.project, m.tree.filter, m.routine, m.tree.root == nil
	judgement := m.timeline.Judgement
	return m.tree.loading.start(m.ctx, delay, func(ctx context.Context) (update, error) {
		entries, done, err := p.page(ctx, &query)
		c.add(entries, transient)
		var root *node
		if first || done {
			root = buildTree(c, filter, &judgement)
		}
		return func(m *model) tea.Cmd {
			var preview, next tea.Cmd
			m.tree.read += len(entries)
			if root != nil {
				m.tree.show(root, m.focus != onTimeline)
				preview = m.loadPreview()
			}
			if !done {
				next = m.readTree(query, c, 0)
			}
			return tea.Batch(preview, next)
		}, err
	})
}

// show puts root on screen, with the cursor on its first file. If the user is in the tree, it
// stays as they left it.
func (t *tree) show(root *node, inUse bool) {
	was := t.chosen()
	t.root = root
	if was == nil || !inUse {
		was, t.open, t.cursor = nil, openAtFirst(root), cursor{}
	}
	t.layOut()
	t.at = max(slices.IndexFunc(t.rows, func(n *node) bool { return was == nil && !n.isFolder() || was != nil && n.path == was.path }), 0)
}

// openAtFirst opens folders, nearest first, for as long as the tree stays short enough to take in.
func openAtFirst(root *node) map[string]bool {
	const enough = 60
	open, rows := map[string]bool{}, len(root.children)
	for queue := []*node{root}; len(queue) > 0 && rows <= enough; queue = queue[1:] {
		for _, n := range queue[0].children {
			alone := len(queue[0].children) == 1
			if len(n.children) > 0 && (alone || rows+len(n.children) <= enough && n.rank != history.MachineMade) {
				open[n.path], rows, queue = true, rows+len(n.children), append(queue, n)
			}
		}
	}
	return open
}

func (t *tree) layOut() {
	t.rows = t.rows[:0]
	var add func(folder *node)
	add = func(folder *node) {
		for _, n := range folder.children {
			t.rows = append(t.rows, n)
			if len(n.children) > 0 && t.open[n.path] {
				add(n)
			}
		}
	}
	add(t.root)
}

// unfold opens the chosen folder, and reports whether there was one to open.
func (t *tree) unfold() bool {
	n := t.chosen()
	if n == nil || len(n.children) == 0 || t.open[n.path] {
		return false
	}
	t.open[n.path] = true
	t.layOut()
	return true
}

// fold closes the chosen folder, or else goes to the one above. It reports whether it did either.
func (t *tree) fold() bool {
	switch n := t.chosen(); {
	case n == nil:
		return false
	case t.open[n.path]:
		delete(t.open, n.path)
		t.layOut()
	case n.depth() == 0:
		return false
	default:
		t.at = slices.IndexFunc(t.rows, func(row *node) bool { return row.path == parentOf(n.path) })
	}
	return true
}
