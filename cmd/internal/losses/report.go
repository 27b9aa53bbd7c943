package losses

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// Ending says how a run ended.
type Ending struct {
	Unfinished bool // its command left processes running
	Nested     bool // it is inside another run, whose events its own are
	Open       bool // it could write where nothing is kept, beyond caches and temp folders

	// Own is the part of its first folder that was the run's.
	Own string
	// Besides tells of losses that undo --run leaves out.
	Besides string
}

// Report tells what a run has lost in each of its folders.
func Report(run journal.Run, ending Ending) string {
	projects := Projects{}
	defer func() { _ = projects.Close() }() // they were only read
	var unknown, lost, rest string
	var edits, commits int
	for _, dir := range run.Folders {
		client, err := projects.Get(dir)
		var account *Account
		if client != nil {
			account, err = ReadLosses(client, Query{Run: run.ID, Since: run.Time})
		}
		if err != nil {
			unknown += fmt.Sprintf("keepfs: cannot tell what was lost in %s: %s\n", text.Quote(dir), text.EscapeLines(err.Error()))
		}
		if account == nil {
			continue
		}
		losses := account.tellRunsLosses(dir, project.KeepfsFor(dir))
		lost += losses
		if holdsToolState(dir) { // the rest is the tool's own work
			continue
		}
		edits, commits = edits+account.countEdits(), commits+account.reading.countCommits()
		if others := account.Rest(); others != "" && losses != "" {
			lost += "  Also deleted or overwritten: " + others + ".\n"
		} else if others != "" {
			rest += fmt.Sprintf("keepfs: in %s this run deleted or overwrote %s.\n", text.Quote(dir), others)
		}
		if slices.ContainsFunc(account.Versions, func(v *Version) bool { return v.backBy != 0 && v.Worth > Noise }) {
			rest += fmt.Sprintf("keepfs: in %s some files that this run destroyed have been brought back already.\n", text.Quote(dir))
		}
	}
	told, keepfs := unknown+lost+rest, project.KeepfsFor(run.Folders[0])
	switch {
	case told == "" && ending.Besides != "":
		return ending.Besides
	case told == "" && ending.Nested:
		return "keepfs: this run is inside another, whose report covers the folders that they share. So does: " + keepfs + " log\n"
	case told == "" && ending.Unfinished:
		return "keepfs: nothing was lost so far. What those processes go on to do will be in: " + keepfs + " log\n"
	case told == "" && ending.Open:
		return "keepfs: nothing was lost in the protected folders. The command could also write elsewhere, which was not watched.\n"
	case told == "":
		return "keepfs: nothing was lost in the protected folders. Caches and temp folders were not watched.\n"
	}
	told = ending.Besides + told
	if unknown != "" {
		return told + "To see what taking back the whole run would do: " + keepfs + " undo --run --dry-run\n"
	}
	if projects.overtaken(run, ending.Own) {
		return told + "A run that began later has changed files too, so 'undo --run' would take back that one, not this.\n"
	}
	return told + fmt.Sprintf("To take back the whole run%s: %s undo --run\n", alsoReverts(edits, commits), keepfs)
}

// overtaken reports whether undo --run would choose another run in the folder own.
func (p Projects) overtaken(run journal.Run, own string) bool {
	runs, err := p.runsOver(run.Folders[0])
	if err != nil || len(runs) == 0 || runs[len(runs)-1].ID == run.ID {
		return false
	}
	last, err := p.LastRunIn(run.Folders[0], own)
	return err == nil && last.ID != run.ID
}

func (a *Account) tellRunsLosses(dir, keepfs string) string {
	losses := a.Losses()
	if len(losses) == 0 {
		return ""
	}
	fate := "They are kept"
	if anyUnkept(losses) {
		fate = "NOT all of them were kept"
	}
	slices.SortStableFunc(losses, func(a, b Loss) int {
		return cmp.Or(cmp.Compare(len(b.Unkept), len(a.Unkept)), cmp.Compare(len(b.Open), len(a.Open)))
	})
	return fmt.Sprintf("keepfs: %s this run destroyed files that have no other copy. %s:\n%s", project.Where(dir), fate, a.Tell(losses, maxTold, keepfs))
}

func alsoReverts(edits, commits int) string {
	var parts []string
	if edits > 0 {
		parts = append(parts, text.Count(edits, "edit"))
	}
	if commits > 0 {
		parts = append(parts, text.Count(commits, "commit"))
	}
	if len(parts) == 0 {
		return ""
	}
	return ", which also reverts " + strings.Join(parts, " and ")
}

// countEdits returns how many files of somebody's work the selected entries left created or changed,
// besides those that are told as losses.
func (a *Account) countEdits() (count int) {
	r, edited := a.reading, map[string]bool{}
	for i := range r.entries {
		switch e := &r.entries[i]; {
		case e.IsDir() || e.Has(journal.Touch) || !r.selects(e):
		case e.Deletes():
			delete(edited, e.Path)
		default:
			edited[e.Path] = true
			if e.Op == journal.Rename && !e.Has(journal.Exchange) {
				delete(edited, e.From)
			}
		}
	}
	for _, v := range filter(a.Versions, (*Version).Open) {
		delete(edited, v.Home())
	}
	for file := range edited {
		if r.isWorkPath(file) && r.tree.Generated(file, false) == "" {
			count++
		}
	}
	return count
}

// countCommits returns how many commits the selected entries added to the logs of git's HEADs.
func (r *reading) countCommits() (count int) {
	seen := map[string]bool{}
	for i := range r.entries {
		e := &r.entries[i]
		if !strings.HasSuffix(e.Path, "logs/HEAD") || seen[e.Path] || !r.selects(e) || r.tree.Git(e.Path).Part != class.Reflog {
			continue
		}
		seen[e.Path] = true
		now, offset := r.source.file(e.Path), e.Size
		if now == nil {
			continue
		} else if e.Op == journal.Create {
			offset = 0
		}
		content, _ := io.ReadAll(r.source.Read(now.Source)) // what cannot be read counts for nothing
		for line := range strings.Lines(string(content[min(offset, int64(len(content))):])) {
			if _, action, _ := strings.Cut(line, "\t"); makesCommit(action) {
				count++
			}
		}
	}
	return count
}

// makesCommit reports whether a reflog's message is that of a new commit.
func makesCommit(message string) bool {
	action, detail, _ := strings.Cut(message, ": ")
	verb, _, _ := strings.Cut(action, " ")
	return slices.Contains([]string{"commit", "revert", "cherry-pick", "am"}, verb) || strings.HasPrefix(detail, "Merge made by")
}
