package browse

import (
	"context"
	"errors"
	"io"

	tea "charm.land/bubbletea/v2"

	"github.com/keepfs/keepfs/restore"
)

// Options say what to browse, and where.
type Options struct {
	Dir    string // the project
	Filter string // to begin with
	Colour bool
	Input  io.Reader
	Output io.Writer
}

// Run shows the project's past until the user leaves, and returns the recoveries that they made.
func Run(options Options) ([]*restore.Result, error) {
	ctx, cancel := context.WithCancel(context.Background())
	m := newModel(ctx, options)
	_, err := tea.NewProgram(m, tea.WithInput(options.Input), tea.WithOutput(options.Output)).Run()
	cancel()
	recoveries := m.project.wait()
	if errors.Is(err, tea.ErrInterrupted) {
		err = nil
	}
	return recoveries, errors.Join(err, m.fatal)
}
