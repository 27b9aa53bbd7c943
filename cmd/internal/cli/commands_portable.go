package cli

import "github.com/spf13/cobra"

// portableCommands need no FUSE, and so work on every system.
func portableCommands(a *app) []*cobra.Command {
	return []*cobra.Command{newGuardCommand(a), newBackupCommand(a)}
}
