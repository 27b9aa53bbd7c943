// Keepfs keeps every file that programs delete or overwrite in a project, and brings it back.
package main

import (
	"os"

	"github.com/keepfs/keepfs/cmd/internal/cli"
	"github.com/keepfs/keepfs/cmd/internal/proc"
)

func main() {
	proc.LimitGarbage()
	os.Exit(cli.Main(os.Args, os.Stdin, os.Stdout, os.Stderr))
}
