package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/cmd/internal/sandbox"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

func newDoctorCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "doctor",
		GroupID: groupProtect,
		Short:   "Check that keepfs works on this machine, and say what to fix",
		Long: "Deletes and recovers a file on a scratch mount, and tries each sandbox. It touches no project.\n" +
			"Exits 0 if mounting and at least one sandbox work.",
		Example: "  keepfs doctor",
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return runDoctor(a) },
	}
}

func runDoctor(a *app) error {
	m := inspectMachine(os.DirFS("/"))

	err := daemon.CheckFUSE()
	mounts := a.printCheck("fuse", "fusermount3 and /dev/fuse are there", err, m.mountFixes())
	if mounts {
		mounts = a.printCheck("mount", "deleted a canary on a scratch mount, and recovered it", recoverCanary(), m.mountFixes())
	}
	const confined = "stopped a write outside the project"
	bwrap := a.printCheck("bwrap", confined, sandbox.Probe(sandbox.Bwrap), m.bwrapFixes())
	landlock := a.printCheck("landlock", confined, sandbox.Probe(sandbox.Landlock), m.landlockFixes())
	if landlock && !bwrap {
		a.printFinding("note", "landlock", "an agent's own bubblewrap sandbox cannot start inside it")
		for _, gap := range sandbox.LandlockGaps() {
			a.printFinding("note", "landlock", gap)
		}
	}
	for _, caveat := range m.caveats() {
		a.printFinding("note", "mount", caveat)
	}

	switch {
	case !mounts:
		return &exitError{exitFailed, "this machine cannot protect a project yet; guard and backup work without a mount"}
	case bwrap:
		fmt.Fprintln(a.stdout, "This machine is ready: keepfs run will use bubblewrap.")
	case landlock:
		fmt.Fprintln(a.stdout, "This machine is ready: keepfs run will use Landlock.")
	default:
		return &exitError{exitFailed, "no sandbox works; keepfs run --sandbox off protects the project, but nothing outside it"}
	}
	return nil
}

// printCheck prints what a check showed, or its failure and the fixes, and reports whether it passed.
func (a *app) printCheck(name, shown string, err error, fixes []string) bool {
	if err == nil {
		a.printFinding("ok", name, shown)
		return true
	}
	a.printFinding("FAIL", name, err.Error())
	for _, fix := range fixes {
		a.printFinding("", "fix:", fix)
	}
	return false
}

func (a *app) printFinding(verdict, name, finding string) {
	const indent = "\n                "
	fmt.Fprintf(a.stdout, "%-5s %-9s %s\n", verdict, name, strings.ReplaceAll(text.EscapeLines(finding), "\n", indent))
}
