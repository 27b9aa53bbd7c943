// Package retention prunes archives by the same judgement of worth that lists the losses.
package retention

import (
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/losses"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
)

// Request is a prune, which need not know yet what the versions are worth.
type Request struct {
	Policy   journal.Policy
	settings config.User // that Policy comes from, unless it was typed
}

// BySettings returns the prune that the user's settings ask for.
func BySettings(settings config.User) Request {
	return Request{project.RetentionOf(settings).Policy(), settings}
}

// Prune prunes a project that is open.
func (r Request) Prune(client *project.Client) (journal.PruneReport, error) {
	p := pass{Request: r}
	_, err := p.advance(client, func() bool { return false })
	return p.report, err
}

// PruneInStages prunes the project dir, and lets go of its archive every second, so that hooks get
// their turn. It takes no checkpoint, to which a project that is moved or unplugged would look deleted.
func (r Request) PruneInStages(dir string) (journal.PruneReport, error) {
	p := pass{Request: r}
	err := p.inStages(dir)
	return p.report, err
}

// pass is a Request under way.
type pass struct {
	Request
	ranker *losses.Ranker
	report journal.PruneReport
}

func (p *pass) inStages(dir string) error {
	for done := false; ; time.Sleep(30 * time.Millisecond) {
		err := project.InPassing(dir, func(client *project.Client) (err error) {
			start := time.Now()
			done, err = p.advance(client, func() bool { return !client.Mounted() && time.Since(start) > time.Second })
			return err
		})
		if done || err != nil {
			return err
		}
	}
}

// advance judges the versions until pause says to stop, and prunes once all are judged.
func (p *pass) advance(client *project.Client, pause func() bool) (done bool, err error) {
	if p.Policy.Retention {
		p.Policy.Waiting = project.Waiting(client.Exposed())
	}
	if p.ranker == nil && p.Policy.Ranking == nil {
		matters, err := p.worthMatters(client)
		if matters && err == nil {
			p.ranker, err = losses.NewRanker(client)
		}
		if err != nil {
			return false, err
		}
		if matters && pause() {
			return false, nil
		}
	}
	if p.ranker != nil {
		if p.Policy.Ranking, done, err = p.ranker.Rank(client, pause); !done || err != nil {
			return false, err
		}
		if p.ranker = nil; pause() {
			return false, nil
		}
	}
	p.report, err = client.Prune(p.Policy)
	if err == nil && !p.Policy.DryRun {
		client.NoteSize(p.report.Left, p.settings)
	}
	return true, err
}

// worthMatters reports whether r may take some versions and leave others by what they are worth. Even
// a prune that takes none shortens the log, and must leave the entries that open losses need.
func (r Request) worthMatters(client *project.Client) (bool, error) {
	if r.Policy.Scope.Whole() || r.Policy.Retention || r.Policy.MaxSize > 0 {
		return true, nil
	}
	list, err := client.Events(journal.EventQuery{Routine: true}) // a pin also holds what its event needs
	return slices.ContainsFunc(list.Events, func(event journal.Event) bool { return event.Pinned }), err
}

// Tend applies the settings to the project dir, if that is due. Then it copies the files that were
// waiting for room.
func Tend(dir string, settings config.User) error {
	request := BySettings(settings)
	request.Policy.Lazy = true
	var waiting []int64
	var pressure journal.Pressure
	err := project.InPassing(dir, func(client *project.Client) (err error) {
		if _, err := client.Usage(); err != nil { // whoever started this went by an estimate
			return err
		}
		waiting = project.Waiting(client.Exposed())
		pressure, err = client.Pressure(project.RetentionOf(settings), waiting)
		if err == nil && client.NoteSize(pressure.Stored, settings) && project.OverBudget(settings) {
			project.StartPruneOfAll()
		}
		return err
	})
	if err != nil || !pressure.Due {
		return err
	}
	report, err := request.PruneInStages(dir)
	if err != nil || len(waiting) == 0 || report.Freed == 0 {
		return err
	}
	return project.FinishCheckpoint(dir)
}
