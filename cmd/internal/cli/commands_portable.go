package cli

import "github.com/spf13/cobra"

// portableCommands need no FUSE, and so work on every system.
func portableCommands(*app) []*cobra.Command {
	return nil
}
