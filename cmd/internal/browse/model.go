package browse

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/keepfs/keepfs/cmd/internal/text"
)

// pane is a part of the main screen.
type pane int

const (
	onTimeline pane = iota
	onTree
	onPreview
	panes
)

// model is all that is on screen. Only the UI loop touches it, but for progress.
type model struct {
	ctx           context.Context
	project       *access
	colour        bool
	width, height int

	focus    pane
	timeline timeline
	tree     tree
	preview  preview
	marks    marks

	typed      string // the filter
	typing     bool   // the last key was part of it, so a space is too
	inContents bool   // the filter searches files' contents, even if a name matches
	routine    bool   // show routine events and short-lived files
	noDiff     bool   // preview a kept version rather than its diff

	plan   *plan  // covers the main screen
	page   *pager // likewise: help, or a recovery's report
	notice line   // until the next key
	fatal  error

	previewing, planning, applying, pinning, marking task

	progress     atomic.Int32 // of applying, in percent
	lastRecovery uint64
}

func newModel(ctx context.Context, options Options) *model {
	return &model{
		ctx: ctx, project: &access{dir: options.Dir}, colour: options.Colour, typed: options.Filter,
		timeline: timeline{limit: firstEvents}, marks: marks{},
	}
}

// Init is for Bubble Tea.
func (m *model) Init() tea.Cmd { return m.loadTimeline(false) }

// frame is the message to draw a recovery's progress.
type frame struct{}

func nextFrame() tea.Cmd {
	return tea.Tick(100*time.Millisecond, func(time.Time) tea.Msg { return frame{} })
}

// Update is for Bubble Tea.
func (m *model) Update(message tea.Msg) (tea.Model, tea.Cmd) {
	switch message := message.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = message.Width, message.Height
	case tea.KeyPressMsg:
		return m, m.press(message)
	case tea.PasteMsg:
		if m.plan == nil && m.page == nil {
			return m, m.setFilter(m.typed + message.Content)
		}
	case finished:
		return m, m.finish(message)
	case frame:
		if m.applying.running {
			return m, nextFrame()
		}
	}
	return m, nil
}

func (m *model) finish(work finished) tea.Cmd {
	if work.ctx.Err() != nil {
		return nil
	}
	work.task.stop()
	switch {
	case work.err == nil:
		return work.update(m)
	case !m.timeline.loaded:
		m.fatal = work.err
		return tea.Quit
	}
	m.plan, m.page = nil, &pager{}
	m.page.add(strong, "That did not work:", "")
	for row := range strings.SplitSeq(work.err.Error(), "\n") {
		m.page.add(bad, text.Escape(row))
	}
	return nil
}

// reload loads everything anew, staying on the chosen event.
func (m *model) reload() tea.Cmd { return m.loadTimeline(true) }
