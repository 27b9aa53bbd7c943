package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/install"
)

// newRemountCommand is what systemd runs at login.
func newRemountCommand() *cobra.Command {
	return &cobra.Command{
		Use:    install.RemountCommand,
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			var failures []error
			for _, mount := range install.Mounts() {
				_, err := mount.Revive()
				failures = append(failures, err)
			}
			return errors.Join(failures...)
		},
	}
}
