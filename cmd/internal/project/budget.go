package project

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/fs/checkpoint"
)

// retention.max_total is one budget for all archives. Each project notes what its own takes, so that
// a hook can add them up without a look at any other project's disk, which may not answer.

func readNumber(path string) int64 {
	content, _ := os.ReadFile(path) // a note that is missing or damaged counts as zero
	number, _ := strconv.ParseInt(string(content), 10, 64)
	return number
}

func writeNumber(path string, number int64) { _ = writeNote(path, strconv.FormatInt(number, 10)) }

// Total returns what all archives and private copies took when they were last looked at.
func Total() (bytes int64) {
	for _, r := range look().records() {
		bytes += readNumber(r.note(sizeNote))
	}
	return bytes
}

// Drifted reports whether a size has changed by enough to matter to the budget.
func Drifted(was, is int64, settings config.User) bool {
	budget := settings.Retention.MaxTotal.Bytes
	return budget > 0 && max(is-was, was-is) > budget/500
}

// SizeOutdated reports whether the note of the project dir has much less than its versions alone take.
func SizeOutdated(dir string, versions int64, settings config.User) bool {
	noted := readNumber(Note(dir, sizeNote))
	return versions > noted && Drifted(noted, versions, settings)
}

// totalNote has the total at the last prune of all projects.
func totalNote() string { return filepath.Join(config.StateDir(), "total") }

// NoteTotal notes that the budget has been seen to, however far that was possible.
func NoteTotal() { writeNumber(totalNote(), Total()) }

// NoteSize notes what c's archive takes, given what its versions do, and reports whether that is news.
func (c *Client) NoteSize(versions int64, settings config.User) (changed bool) {
	note, size := c.sizeNote(), versions+c.CopySize()
	noted := readNumber(note)
	if changed = Drifted(noted, size, settings) || max(size-noted, noted-size) > noted/16; changed {
		writeNumber(note, size)
	}
	return changed
}

// OverBudget reports whether a prune of all projects is due. If so, the caller is to start it.
func OverBudget(settings config.User) bool {
	total, budget := Total(), settings.Retention.MaxTotal.Bytes
	if budget == 0 || total <= budget {
		return false
	}
	// Open losses may have kept the last prune from meeting it, or that one may still be under way.
	last := readNumber(totalNote())
	if last > budget && total-last <= budget/20 && time.Since(timeOf(totalNote())) < 24*time.Hour {
		return false
	}
	writeNumber(totalNote(), total)
	return true
}

func (c *Client) sizeNote() string {
	if c.Mounted() {
		return Note(c.Dir, sizeNote)
	}
	return c.project.note(sizeNote)
}

// CopySize returns the bytes of disk that the private copy takes.
func (c *Client) CopySize() int64 {
	dir := c.ArchiveDir()
	if dir == "" {
		return 0
	}
	summary, _ := checkpoint.Summarize(dir)
	return summary.Bytes
}

// SizeOfAway returns what the archives of the projects that cannot be reached took. It forgets the
// sizes of archives that are gone.
func SizeOfAway() (bytes int64) {
	projects := Projects()
	for _, r := range look().records() {
		switch i := slices.IndexFunc(projects, func(p Project) bool { return p.record.name == r.name }); {
		case i < 0:
			_ = os.Remove(r.note(sizeNote)) // most have none
		case projects[i].Away:
			bytes += readNumber(r.note(sizeNote))
		}
	}
	return bytes
}
