package project

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/fs/checkpoint"
	"github.com/keepfs/keepfs/journal"
)

// Retention asks what each version is worth, which takes git and some time. So a checkpoint or a
// daemon only finds out whether a prune is due, and leaves it to a process of its own.

// RetentionOf returns the retention that the user's settings ask for.
func RetentionOf(settings config.User) journal.Retention {
	return journal.Retention{MaxAge: settings.Retention.MaxAge.Duration, MaxSize: settings.Retention.MaxSize.Bytes}
}

// PruneArguments make keepfs apply retention to the project dir, if that is due.
func PruneArguments(dir string) []string { return []string{"prune", "--due", "-C", dir} }

// StartPrune applies retention to the project dir in the background.
func StartPrune(dir string) (ended <-chan struct{}) { return InBackground(PruneArguments(dir)...) }

// StartPruneOfAll sees to neglected projects, and to the budget of all, in the background.
func StartPruneOfAll() { InBackground("prune", "--due", "--all-projects") }

// InBackground runs keepfs. If it cannot, a later checkpoint finds the work still to be done.
func InBackground(arguments ...string) (ended <-chan struct{}) {
	done := make(chan struct{})
	program, _ := os.Executable() // without it, Start fails
	command := exec.Command(program, arguments...)
	// On Windows, nobody could remove the project while it is the current folder.
	command.Dir, command.SysProcAttr = os.TempDir(), detached()
	if command.Start() != nil {
		close(done)
		return done
	}
	go func() {
		_ = command.Wait()
		close(done)
	}()
	return done
}

// chores are what a client leaves to the background once it has closed the archive.
type chores struct {
	finish bool // a deadline has left files to copy
	prune  bool
	others bool // other projects need a prune
}

// start returns a channel that is closed once the project's own prune, if any, has ended.
func (c chores) start(dir string) (pruned <-chan struct{}) {
	if c.finish {
		InBackground("checkpoint", "--finish", "-C", dir)
	}
	if c.others {
		StartPruneOfAll()
	}
	if c.prune {
		return StartPrune(dir)
	}
	return nil
}

type pressureArgument struct {
	Retention journal.Retention
	Waiting   []int64
}

var getPressure = newMethod("pressure", func(s *conversation, a pressureArgument) (journal.Pressure, error) {
	return s.archive.Pressure(a.Retention, a.Waiting)
})

// Pressure is as journal.Archive's.
func (c *Client) Pressure(r journal.Retention, waiting []int64) (journal.Pressure, error) {
	return getPressure.call(c, pressureArgument{r, waiting})
}

var getUsage = newMethod("usage", func(s *conversation, _ none) (int64, error) { return s.archive.Usage() })

// Usage is as journal.Archive's.
func (c *Client) Usage() (int64, error) { return getUsage.call(c, false) }

// Waiting returns the sizes of those of exposed that a checkpoint had no room for.
func Waiting(exposed []Exposure) (sizes []int64) {
	for _, exposure := range exposed {
		if exposure.Wants > 0 {
			sizes = append(sizes, exposure.Wants)
		}
	}
	return sizes
}

// planPrune finds out whether a prune is due after a checkpoint.
func (c *Client) planPrune(settings config.User, exposed []Exposure) error {
	pressure, err := c.Pressure(RetentionOf(settings), Waiting(exposed))
	c.chores.prune = pressure.Due
	if err == nil && c.NoteSize(pressure.Stored, settings) && OverBudget(settings) {
		c.chores.others = true
	}
	return err
}

// awaitRoom waits for the prune that c has started, which goes on to copy the files that had no room.
// It returns what is still exposed then.
func (c *Client) awaitRoom(exposed []Exposure, until time.Time) []Exposure {
	if c.pruned == nil || len(Waiting(exposed)) == 0 {
		return exposed
	}
	select {
	case <-c.pruned:
	case <-time.After(time.Until(until)):
		return exposed
	}
	cover, err := checkpoint.ReadCover(c.ArchiveDir())
	if err != nil {
		return exposed
	}
	still := map[string]bool{}
	for _, exposure := range cover.Exposed() {
		still[exposure.Path] = true
	}
	return slices.DeleteFunc(exposed, func(e Exposure) bool { return e.Wants > 0 && !still[e.Path] })
}

// PrunedLosses says which lost files retention has lately taken for want of space.
type PrunedLosses struct {
	Time  time.Time
	Files int
	Paths []string // of a few
	Told  bool     // by a hook
}

// String is a sentence for the user.
func (p PrunedLosses) String() string {
	return fmt.Sprintf("Space was short, so what was left of %s older than max_age was pruned for good on %s: %s",
		text.Count(p.Files, "lost file"), p.Time.Local().Format(time.DateOnly), text.Escape(text.Some(p.Paths, 5)))
}

// remembered is for how long after it has taken lost files keepfs says so.
const remembered = 7 * 24 * time.Hour

// LossesPruned returns what has been noted for the project dir. Without anything, its Files are 0.
func LossesPruned(dir string) PrunedLosses {
	pruned := readJSONNote[PrunedLosses](Note(dir, prunedNote))
	if time.Since(pruned.Time) > remembered {
		return PrunedLosses{}
	}
	return pruned
}

func noteLossesPruned(dir string, taken journal.PruneReason) {
	const few = 20
	pruned := LossesPruned(dir)
	paths := append(taken.Paths, pruned.Paths...)
	writeJSONNote(Note(dir, prunedNote), PrunedLosses{Time: time.Now(), Files: pruned.Files + taken.Versions, Paths: paths[:min(len(paths), few)]})
}

// newsOfPrunedLosses returns what no hook has told the user yet, or "".
func newsOfPrunedLosses(dir string) string {
	pruned := LossesPruned(dir)
	if pruned.Files == 0 || pruned.Told {
		return ""
	}
	pruned.Told = true
	writeJSONNote(Note(dir, prunedNote), pruned)
	return "in " + text.Quote(dir) + ": " + pruned.String()
}

// Prune is as journal.Archive's.
func (c *Client) Prune(policy journal.Policy) (journal.PruneReport, error) {
	byItself := policy.Retention && !policy.DryRun
	if byItself {
		if err := c.expireIfIdle(); err != nil {
			return journal.PruneReport{}, err
		}
	}
	report, err := prune.call(c, policy)
	if byItself && report.Missing.Versions > 0 {
		noteLossesPruned(c.Dir, report.Missing)
	}
	return report, err
}
