package browse

import (
	"context"
	"maps"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/keepfs/keepfs/cmd/internal/losses"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

const askDismiss = "Press ^X again to dismiss these losses as intended. Any other key leaves them open."

// dismissChosen closes the losses that are marked or, if nothing is, those under the cursor.
func (m *model) dismissChosen() tea.Cmd {
	p, chosen := m.project, m.meant()
	if len(chosen) == 0 {
		return nil
	}
	return m.pinning.start(m.ctx, 0, func(ctx context.Context) (update, error) {
		var dismissed []*losses.Version
		err := p.use(ctx, func(client *project.Client) error {
			account, err := losses.ReadLosses(client, losses.Query{Events: slices.Collect(maps.Keys(chosen))})
			if err != nil {
				return err
			}
			dismissed, err = losses.Dismiss(client, slices.DeleteFunc(slices.Clone(account.Versions), func(v *losses.Version) bool {
				return !chosen.covers(v.Event, v.Home())
			}))
			return err
		})
		return func(m *model) tea.Cmd {
			m.marks, m.notice = marks{}, line{"Dismissed the loss of " + text.Count(len(dismissed), "file") + ".", good}
			if len(dismissed) == 0 {
				m.notice = line{"There is no open loss there.", plain}
			}
			return m.reload()
		}, err
	})
}
