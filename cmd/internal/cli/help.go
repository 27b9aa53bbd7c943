package cli

import (
	"strings"

	"github.com/spf13/cobra"
)

// firstSteps is what bare keepfs prints.
const firstSteps = `keepfs keeps whatever programs delete or overwrite in a project.

  keepfs run -- claude   run an agent, or any command, with this project protected
  keepfs undelete        bring back what was just deleted
  keepfs browse          look through all that was kept, and restore any of it

'keepfs help' lists every command, and 'keepfs help undo' explains one.
`

const overview = `keepfs mounts a project folder over itself. Programs work as before, but what
they delete or overwrite is first kept, and one command brings it back.

The changes that one command made are an event, and each has a number.
A time T is written like 10m, 3d, yesterday, 14:05 or '2026-05-20 14:05'.
The exit status is 0 if done, 1 if it failed or nothing matched, 2 for wrong
usage, and 3 for a conflict or if done only in part.`

const overviewExamples = `  keepfs run -- claude       # protect this project while an agent works
  keepfs mount               # protect it until you unmount or reboot
  keepfs log                 # which command deleted or overwrote what?
  keepfs undelete            # bring back what was just deleted
  keepfs undo 12             # reverse all that event 12 did
  keepfs restore --at 14:05  # go back to how it was then`

// addHelp replaces cobra's help command, which answers an unknown topic with success.
func addHelp(root *cobra.Command) {
	root.SetHelpCommand(&cobra.Command{
		Use:     "help [COMMAND]",
		Short:   "Explain a command",
		Example: "  keepfs help undo\n  keepfs help guard install",
		RunE: func(_ *cobra.Command, args []string) error {
			command, rest, err := root.Find(args)
			if err != nil || len(rest) > 0 {
				return usagef("there is no command %q: 'keepfs help' lists them", strings.Join(args, " "))
			}
			command.InitDefaultHelpFlag()
			command.InitDefaultVersionFlag()
			return command.Help()
		},
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
			if parent, _, err := root.Find(args); err == nil {
				for _, command := range parent.Commands() {
					if command.IsAvailableCommand() {
						names = append(names, cobra.CompletionWithDesc(command.Name(), command.Short))
					}
				}
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
	})
}
