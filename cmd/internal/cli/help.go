package cli

import (
	"strings"

	"github.com/spf13/cobra"
)

// essentials are the commands that most people need.
const essentials = `keepfs keeps whatever is deleted or overwritten in a project, and brings it back.

  keepfs enable          protect every session of your coding agents from now on
  keepfs run -- claude   run one agent in a sandbox, with every save kept (Linux)
  keepfs lost            list what is lost, and how to get each thing back
  keepfs undelete        bring back what was just deleted
`

// firstSteps is what bare keepfs prints.
const firstSteps = essentials + `
'keepfs help' lists every command, and 'keepfs help undo' explains one.
`

const overview = essentials + `
The changes that one command made are an event, and each has a number.
A time T is written like 10m, 3d, yesterday, '2 pm' or '2026-05-20 14:05'.
The exit status is 0 if done, 1 if it failed or nothing matched, 2 for wrong
usage, and 3 for a conflict or if done only in part.`

const overviewExamples = `  keepfs restore --lost      # put back all that is lost
  keepfs undo --prompt last  # take back the agent's last answer
  keepfs undo 12             # reverse all that event 12 did
  keepfs restore --at 14:05  # go back to how it was then
  keepfs browse              # look through the past`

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
