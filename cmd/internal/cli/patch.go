package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/history"
	"github.com/keepfs/keepfs/cmd/internal/history/describe"
	"github.com/keepfs/keepfs/restore"
)

// patchForm is how changes are to be shown: as diffs, as a summary, or both.
type patchForm struct{ patch, stat bool }

func (f patchForm) wanted() bool { return f.patch || f.stat }

func (a *app) printPatch(out io.Writer, patch history.Patch, form patchForm) {
	if form.stat {
		fmt.Fprint(out, describe.Stat(patch.Files))
	}
	if !form.patch {
		return
	}
	terminal := isTerminal(a.stdout)
	for _, file := range patch.Files {
		if terminal {
			file.Diff = describe.ForTerminal(file.Diff, os.Getenv("NO_COLOR") == "")
		}
		fmt.Fprint(out, file.Diff)
	}
}

// partly returns the error for a listing that lacks something, or nil if there are no problems.
func partly(what string, problems []restore.Problem) error {
	if len(problems) == 0 {
		return nil
	}
	return &exitError{exitPartial, what + ":\n" + listProblems(problems, describe.Problem)}
}

// listProblems has a line for each of the first problems, and counts the rest.
func listProblems(problems []restore.Problem, tell func(restore.Problem) string) string {
	var lines []string
	for _, problem := range problems[:min(len(problems), maxProblemsTold)] {
		lines = append(lines, "  "+tell(problem))
	}
	if more := len(problems) - len(lines); more > 0 {
		lines = append(lines, fmt.Sprintf("  and %d more", more))
	}
	return strings.Join(lines, "\n")
}
