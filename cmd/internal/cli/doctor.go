package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/health"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

func newDoctorCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "doctor",
		GroupID: groupProtect,
		Short:   "Check that keepfs works on this machine, and say what to fix",
		Long: `Delete and recover a scratch file, on a mount and from a checkpoint, try each
sandbox, and read the settings. It changes no project. The exit status is 0 if a
mount or a checkpoint works and the settings are sound.`,
		Example: "  keepfs doctor",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return runDoctor(a) },
	}
}

func runDoctor(a *app) error {
	dir, _ := a.projectHere() // the machine can be checked from a folder that is gone
	verdict, err := health.Examine(dir, func(finding health.Finding) {
		a.printFinding(string(finding.Result), finding.Subject, finding.Text)
		for _, fix := range finding.Fixes {
			a.printFinding("", "fix:", fix)
		}
	})
	if err == nil {
		fmt.Fprintln(a.stdout, verdict)
	}
	return err
}

func (a *app) printFinding(verdict, name, finding string) {
	const indent = "\n                 "
	fmt.Fprintf(a.stdout, "%-5s %-10s %s\n", verdict, name, strings.ReplaceAll(text.EscapeLines(finding), "\n", indent))
}
