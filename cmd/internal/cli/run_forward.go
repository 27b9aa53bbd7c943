package cli

import (
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/sandbox"
)

// forwardFromSandbox has the commands that open an archive run by the supervisor, if this process is
// in a run's sandbox, where archives are read-only.
func forwardFromSandbox(a *app, root *cobra.Command) {
	if os.Getenv(sandbox.KindVariable) == "" {
		return
	}
	forwarded := []string{
		"checkpoint", "diff", "grep", "guard", "hook", "log", "lost", "pin", "prune", "restore", "show", "status", "undelete", "undo", "unpin", "verify",
	}
	for _, command := range root.Commands() {
		local := command.RunE
		if local == nil || !slices.Contains(forwarded, command.Name()) {
			continue
		}
		command.RunE = func(command *cobra.Command, args []string) error {
			if what := weakening(command); what != "" {
				return fmt.Errorf("cannot %s from inside a sandbox: do it from your own shell", what)
			}
			// A mount knows a hook's agent by the hook's parents, and needs no writable archive.
			dir, _ := a.workDir()
			if _, mounted := proc.KeepfsMount(dir); mounted && (command.Name() == "hook" || command.Name() == "guard") {
				return local(command, args)
			}
			switch status, ok := sandbox.Forward(a.args); {
			case !ok:
				return local(command, args)
			case status != 0:
				return &exitError{status: status}
			}
			return nil
		}
	}
}

// weakening names what a command would do to weaken protection, or returns "".
func weakening(command *cobra.Command) string {
	dryRun, _ := command.Flags().GetBool("dry-run")
	repair, _ := command.Flags().GetBool("repair")
	dismiss, _ := command.Flags().GetBool("dismiss")
	switch {
	case dryRun:
	case dismiss:
		return "dismiss a loss"
	case repair, command.Name() == "prune", command.Name() == "unpin":
		return command.Name()
	}
	return ""
}
