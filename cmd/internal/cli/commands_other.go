//go:build !linux

package cli

import (
	"fmt"

	"github.com/spf13/cobra"
)

// archiveCommands stand in for the commands that need Linux, to say so.
func archiveCommands(*app) []*cobra.Command {
	var commands []*cobra.Command
	for _, name := range []string{
		"run", "mount", "unmount", "status", "doctor", "undelete", "undo", "restore",
		"log", "show", "diff", "browse", "prune", "pin", "unpin", "verify",
	} {
		commands = append(commands, &cobra.Command{
			Use:                name,
			Short:              "Needs Linux or WSL 2",
			DisableFlagParsing: true,
			RunE: func(*cobra.Command, []string) error {
				return fmt.Errorf("%s needs Linux or WSL 2; on this system only guard and backup work", name)
			},
		})
	}
	return commands
}

// addCompletions has nothing to add where there is no archive to ask.
func addCompletions(*app, *cobra.Command) {}

// watchForStuckMounts has none to watch for.
func (*app) watchForStuckMounts() (stop func()) { return func() {} }
