package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

type verifyOptions struct{ repair, dryRun bool }

func newVerifyCommand(a *app) *cobra.Command {
	options := &verifyOptions{}
	command := &cobra.Command{
		Use:     "verify",
		GroupID: groupMaintain,
		Short:   "Check the archive, and repair its index and log",
		Long: `Check that the archive's log, its index and its kept files agree, and that no
kept file and nothing in the private copy is damaged. --repair rebuilds the index,
gets past damaged lines of the log, and lists kept files that have lost their
names. It removes no kept file. The next checkpoint mends the private copy.`,
		Example: `  keepfs verify
  keepfs verify --repair`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return runVerify(a, options) },
	}
	command.Flags().BoolVar(&options.repair, "repair", false, "mend what can be mended")
	command.Flags().BoolVar(&options.dryRun, "dry-run", false, "only check, even with --repair")
	return command
}

func runVerify(a *app, options *verifyOptions) error {
	dir, err := a.projectDir()
	if err != nil {
		return err
	}
	client, err := project.Inspect(dir)
	if err != nil {
		return err
	}
	repair := options.repair && !options.dryRun
	mender := "checkpoint"
	if client.Mounted() {
		mender = "unmount" // which takes the next one
	}
	done := a.busy("Verifying")
	report, err := client.Verify(repair)
	done()
	err = errors.Join(err, client.Close())
	if err != nil {
		return err
	}
	left := tellFindings(a, &report, repair, project.KeepfsFor(dir))
	checked := fmt.Sprintf("Checked %s and %s", text.Count(report.Entries, "entry"), text.Count(report.Versions, "kept file"))
	if report.Copies > 0 {
		checked = fmt.Sprintf("Checked %s, %s and the private copy", text.Count(report.Entries, "entry"), text.Count(report.Versions, "kept file"))
	}
	switch {
	case slices.ContainsFunc(report.Findings, func(f journal.Finding) bool { return f.OfCopy }):
		return fmt.Errorf("the private copy is damaged: run '%s %s', which copies those files again, and then verify again", project.KeepfsFor(dir), mender)
	case len(report.Findings) == 0:
		fmt.Fprintf(a.stdout, "%s: all is sound.\n", checked)
	case left == 0:
		fmt.Fprintf(a.stdout, "%s, and repaired %s.\n", checked, text.Count(len(report.Findings), "fault"))
	case repair || !slices.ContainsFunc(report.Findings, func(f journal.Finding) bool { return f.Repairable }):
		status := exitFailed
		if repair {
			status = exitPartial
		}
		return &exitError{status, fmt.Sprintf("%s cannot be repaired. '%s show PATH' prints what is left of a file, "+
			"and '%[2]s prune --path PATH' drops it", text.Count(left, "damaged file"), project.KeepfsFor(dir))}
	default:
		return fmt.Errorf("the archive has %s: run '%s verify --repair'", text.Count(left, "fault"), project.KeepfsFor(dir))
	}
	return nil
}

// tellFindings lists faults and orphans, and returns how many faults are left.
func tellFindings(a *app, report *journal.VerifyReport, repaired bool, keepfs string) (left int) {
	for _, finding := range report.Findings {
		line := finding.Problem
		if finding.Entry != 0 {
			line = fmt.Sprintf("entry %d, %s: %s", finding.Entry, finding.Path, line)
		} else if finding.Path != "" {
			line = finding.Path + ": " + line
		}
		switch {
		case !finding.Repairable || !repaired:
			left++
		case finding.Entry != 0:
			line += " (now marked as lost)"
		default:
			line += " (repaired)"
		}
		fmt.Fprintln(a.stdout, text.Escape(line))
	}
	for _, orphan := range report.Orphans {
		fmt.Fprintf(a.stdout, "An orphan, whose path is unknown: %s, last changed %s. To look at it: %s restore --id %d --to DIR\n",
			text.Size(orphan.Size), orphan.Mtime.Format("2006-01-02 15:04"), keepfs, orphan.ID)
	}
	return left
}
