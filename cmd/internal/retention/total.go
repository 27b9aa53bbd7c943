package retention

import (
	"errors"
	"math"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
)

// PruneAll prunes each of dirs, which are all the projects that can be reached, and tells of each as it
// is done. By the settings, it also takes what they have together beyond retention.max_total.
func (r Request) PruneAll(dirs []string, tell func(dir string, report journal.PruneReport)) (failed error) {
	for i, request := range r.shareTotal(dirs) {
		report, err := request.PruneInStages(dirs[i])
		if err == nil {
			tell(dirs[i], report)
		}
		failed = errors.Join(failed, err)
	}
	if r.Policy.Retention && !r.Policy.DryRun {
		project.ExpireLooseLogins()
		failed = errors.Join(failed, tendRemovedWorktrees())
	}
	if !r.Policy.DryRun {
		project.NoteTotal()
	}
	return failed
}

// shareTotal returns r for each of dirs, with its share of what has to go. Versions give way in one
// order, whichever project they are in. One that cannot be read gets no share; its prune says why.
func (r Request) shareTotal(dirs []string) []Request {
	requests := make([]Request, len(dirs))
	for i := range requests {
		requests[i] = r
	}
	budget := r.settings.Retention.MaxTotal.Bytes
	if !r.Policy.Retention || budget == 0 {
		return requests
	}
	total := project.SizeOfAway()
	for _, dir := range dirs {
		_ = project.InPassing(dir, func(client *project.Client) error {
			versions, err := client.Usage()
			total += versions + client.CopySize()
			return err
		})
	}
	if total <= budget {
		return requests
	}
	steps, anyway := make([][]journal.PruneStep, len(dirs)), make([]int64, len(dirs))
	for i, dir := range dirs {
		trial := pass{Request: r}
		trial.Policy.DryRun, trial.Policy.Free = true, math.MaxInt64/2
		if trial.inStages(dir) != nil {
			continue
		}
		steps[i], requests[i].Policy.Ranking = trial.report.Steps, trial.Policy.Ranking
		byOwnLimits := requests[i]
		byOwnLimits.Policy.DryRun = true
		report, _ := byOwnLimits.PruneInStages(dir)
		anyway[i], total = report.Freed, total-report.Freed
		for rest := report.Freed; rest > 0 && len(steps[i]) > 0; steps[i] = steps[i][1:] {
			rest -= steps[i][0].Freed
		}
	}
	for i, share := range journal.Apportion(steps, total, budget) {
		if share > 0 {
			requests[i].Policy.Free = anyway[i] + share
		}
	}
	return requests
}

// TendAll is the prune of other projects that a checkpoint or a mount starts: of all, if they are over
// the budget, and of those that nobody works on any more.
func TendAll(settings config.User) (failed error) {
	project.ExpireLooseLogins()
	failed = tendRemovedWorktrees()
	for _, dir := range project.Neglected(settings) {
		_, err := BySettings(settings).PruneInStages(dir)
		failed = errors.Join(failed, err, project.InPassing(dir, (*project.Client).RemoveIfEmpty))
	}
	if budget := settings.Retention.MaxTotal.Bytes; budget == 0 || project.Total() <= budget {
		return failed
	}
	request := BySettings(settings)
	request.Policy.Lazy = true
	return errors.Join(failed, request.PruneAll(project.Known(), func(string, journal.PruneReport) {}))
}
