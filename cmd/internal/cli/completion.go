package cli

import (
	"io"
	"strings"

	"github.com/spf13/cobra"
)

func newCompletionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "completion bash|zsh|fish",
		Short: "Print the script that makes a shell complete keepfs and undelete",
		Long: `Print the script that completes commands, flags, deleted paths and event numbers.
The package and 'make install' put it where shells look, so this is seldom needed.`,
		Example: `  source <(keepfs completion bash)
  source <(keepfs completion zsh)
  keepfs completion fish | source`,
		ValidArgs: []cobra.Completion{"bash", "zsh", "fish"},
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		RunE: func(command *cobra.Command, args []string) error {
			return writeCompletion(a.stdout, command.Root(), args[0])
		},
	}
}

// writeCompletion writes cobra's script, and registers it for undelete too. It asks whichever
// program was typed: see asUndelete.
func writeCompletion(out io.Writer, root *cobra.Command, shell string) (err error) {
	var script strings.Builder
	switch shell {
	case "bash":
		err = root.GenBashCompletionV2(&script, true)
		script.WriteString("complete -o default -F __start_keepfs undelete\n")
	case "fish":
		err = root.GenFishCompletion(&script, true)
		script.WriteString("complete -c undelete -f --wraps 'keepfs undelete'\n")
	case "zsh":
		err = root.GenZshCompletion(&script)
	}
	if err != nil {
		return err
	}
	forZsh := strings.NewReplacer("#compdef keepfs\n", "#compdef keepfs undelete\n", "compdef _keepfs keepfs\n", "compdef _keepfs keepfs undelete\n")
	_, err = forZsh.WriteString(out, script.String())
	return err
}
