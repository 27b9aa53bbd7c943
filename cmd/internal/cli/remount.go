package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/install"
	"github.com/keepfs/keepfs/cmd/internal/project"
)

// newRemountCommand is what systemd runs at login.
func newRemountCommand() *cobra.Command {
	return &cobra.Command{
		Use:    install.RemountCommand,
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			var failures []error
			for _, mount := range project.Remounts() {
				_, err := install.Revive(mount)
				failures = append(failures, err)
			}
			return errors.Join(failures...)
		},
	}
}
