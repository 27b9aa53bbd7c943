package cli

import "github.com/spf13/cobra"

// archiveCommands need a mount or an archive, and so Linux.
func archiveCommands(a *app) []*cobra.Command {
	return append(runCommands(a),
		newMountCommand(a), newUnmountCommand(a), newStatusCommand(a), newServeCommand(),
		newUndeleteCommand(a), newUndoCommand(a), newLogCommand(a), newRestoreCommand(a), newShowCommand(a), newDiffCommand(a), newBrowseCommand(a),
		newPruneCommand(a), newPinCommand(a, true), newPinCommand(a, false), newVerifyCommand(a),
	)
}
