package cli

import "github.com/spf13/cobra"

// refuseEmpty keeps an unset variable in a script from passing for a flag that was left out.
func refuseEmpty(command *cobra.Command, names ...string) error {
	for _, name := range names {
		if flag := command.Flag(name); flag.Changed && flag.Value.String() == "" {
			return usagef("--%s is empty", name)
		}
	}
	return nil
}
