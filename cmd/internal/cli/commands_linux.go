package cli

import "github.com/spf13/cobra"

// archiveCommands need a mount or an archive, and so Linux.
func archiveCommands(*app) []*cobra.Command {
	return nil
}
