// Manual writes the man pages, from the commands' own help, into the folder that it is given.
// It is a program of its own so that keepfs, which a hook starts for every shell command, need
// not link and initialise a Markdown renderer.
package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
	"github.com/spf13/pflag"

	"github.com/keepfs/keepfs/cmd/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: manual DIR")
		os.Exit(2)
	}
	if err := writePages(os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, "manual:", err)
		os.Exit(1)
	}
}

func writePages(dir string) error {
	root := cli.Commands()
	root.DisableAutoGenTag = true
	root.InitDefaultVersionFlag()
	toMarkdown(root)
	if err := doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "keepfs", Manual: "keepfs manual"}, dir); err != nil {
		return err
	}
	page, err := os.ReadFile(filepath.Join(dir, "keepfs-undelete.1"))
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "undelete.1"), page, 0o644)
}

// toMarkdown rewrites the help of command, and of those under it, which cobra reads as Markdown.
// It lists the flags too, and hides them from cobra, which would print each as --flag[=false].
func toMarkdown(command *cobra.Command) {
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "<", `\<`, "`", "\\`", "[", `\[`)
	page := literal.Replace(cmp.Or(command.Long, command.Short))
	define := func(term, meaning string) { page += "\n\n" + term + "\n: " + literal.Replace(meaning) }
	if command.HasAvailableSubCommands() {
		page += "\n\n# COMMANDS"
	}
	for _, child := range command.Commands() {
		if child.IsAvailableCommand() {
			define("**"+child.Name()+"**", child.Short)
			toMarkdown(child)
		}
	}
	page += "\n\n# OPTIONS"
	command.InitDefaultHelpFlag()
	command.Use = strings.TrimPrefix(command.UseLine(), strings.TrimSuffix(command.CommandPath(), command.Name()))
	for _, flags := range []*pflag.FlagSet{command.LocalFlags(), command.InheritedFlags()} {
		flags.VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden {
				define(describeFlag(flag))
			}
		})
	}
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	command.Long = page
}

func describeFlag(flag *pflag.Flag) (term, meaning string) {
	value, meaning := pflag.UnquoteUsage(flag)
	term = "**--" + flag.Name + "**"
	if flag.Shorthand != "" {
		term = "**-" + flag.Shorthand + "**, " + term
	}
	if value != "" {
		term += " *" + value + "*"
	}
	return term, meaning
}
