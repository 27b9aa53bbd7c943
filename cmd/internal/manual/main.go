// Manual writes the man pages, from the commands' own help, into the folder that it is given.
// It is a program of its own so that keepfs, which a hook starts for every shell command, need
// not link and initialise a Markdown renderer.
package main

import (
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
func toMarkdown(command *cobra.Command) {
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "_", `\_`, "<", `\<`, "`", "\\`", "[", `\[`)
	command.Long = literal.Replace(command.Long)
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		name, usage := pflag.UnquoteUsage(flag)
		if flag.Usage = literal.Replace(usage); flag.NoOptDefVal == "" {
			flag.DefValue = name // cobra prints --flag=DEFAULT, where a manual has --flag=NAME
		}
	})
	for _, child := range command.Commands() {
		if child.IsAvailableCommand() {
			command.Long += fmt.Sprintf("\n\n**%s**\n: %s", child.Name(), literal.Replace(child.Short))
		}
		toMarkdown(child)
	}
}
