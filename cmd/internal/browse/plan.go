package browse

import (
	"context"
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/keepfs/keepfs/cmd/internal/history/describe"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
)

// plan is a recovery as it is put to the user. It holds nothing of the project, which is closed
// while they read.
type plan struct {
	request
	pager
	empty, conflicts bool
	substance        []line // what it would do, without the remarks
}

// makePlan works out what r comes to today.
func makePlan(client *project.Client, r request) (*plan, *restore.Plan, error) {
	goal, events, err := r.resolve(client.Project)
	if err != nil {
		return nil, nil, err
	}
	steps, err := goal.Plan()
	if err != nil {
		return nil, nil, err
	}
	p := &plan{request: r, empty: len(steps.Steps) == 0, conflicts: len(steps.Conflicts) > 0}
	p.add(strong, r.heading())
	p.addEvents(events)
	switch summary := describe.Summary(steps.Summary(), true); {
	case summary != "":
		p.add(good, summary+".")
	case len(steps.Problems) > 0:
		p.add(warning, "This would change nothing.")
	case r.way == onlyMissing:
		p.add(good, "Nothing to do: nothing that was deleted is missing.")
	default:
		p.add(good, "Nothing to do: it is all as it was.")
	}
	summaryLine := []line{p.lines[len(p.lines)-1]}
	p.add(warning, describe.Notes(goal, steps)...)
	remarks := len(p.lines)
	addProblems(&p.pager, client.Dir, "Later work is in the way. Going ahead moves it to the archive:", steps.Conflicts)
	addProblems(&p.pager, client.Dir, "These would not be as they were:", steps.Problems)
	p.add(plain, "")
	p.add(plain, describe.Steps(steps)...)
	p.substance = slices.Concat(summaryLine, p.lines[remarks:])
	return p, steps, nil
}

func (r *request) heading() string {
	switch {
	case r.way == onlyMissing:
		return "Bring back what is still missing, and replace nothing, from"
	case r.marks.wholeEvents():
		return "Reverse all that was done by"
	}
	return "Put the files back as they were before"
}

func (p *plan) addEvents(events []journal.Event) {
	for i := range events {
		p.add(plain, describe.Event(&events[i]))
	}
	p.add(plain, "")
}

func addProblems(to *pager, dir, heading string, problems []restore.Problem) {
	if len(problems) > 0 {
		to.add(plain, "")
		to.add(warning, heading)
	}
	for _, problem := range problems {
		to.add(plain, "  "+project.Aim(describe.Problem(problem), dir))
		if problem.Copy != 0 {
			to.add(plain, fmt.Sprintf("    For a copy of that version: %s restore --id %d --to DIR", project.KeepfsFor(dir), problem.Copy))
		}
	}
}

// propose shows the plan for r.
func (m *model) propose(r request) tea.Cmd {
	p := m.project
	return m.planning.start(m.ctx, 0, func(ctx context.Context) (update, error) {
		var proposed *plan
		err := p.use(ctx, func(client *project.Client) (err error) {
			proposed, _, err = makePlan(client, r)
			return err
		})
		return func(m *model) tea.Cmd {
			m.plan = proposed
			return nil
		}, err
	})
}

// proposeOtherWay swaps the plan on screen for its alternative.
func (m *model) proposeOtherWay() tea.Cmd {
	r := m.plan.request
	r.way = map[way]way{onlyMissing: asBefore, asBefore: onlyMissing}[r.way]
	return m.propose(r)
}

// carryOut applies the plan on screen. If the project has changed so that the plan is no longer
// the one that the user agreed to, it shows the new one instead.
func (m *model) carryOut() tea.Cmd {
	p, r, agreed, progress := m.project, m.plan.request, m.plan.substance, &m.progress
	progress.Store(0)
	return tea.Batch(nextFrame(), m.applying.start(m.ctx, 0, func(ctx context.Context) (update, error) {
		var current *plan
		var result *restore.Result
		err := p.use(ctx, func(client *project.Client) (err error) {
			var steps *restore.Plan
			current, steps, err = makePlan(client, r)
			if err != nil || !slices.Equal(current.substance, agreed) {
				return err
			}
			result, err = steps.Apply("keepfs browse", func(done, total int) { progress.Store(int32(100 * done / max(total, 1))) })
			if result != nil && result.Event != 0 {
				p.recoveries = append(p.recoveries, result)
			}
			return err
		})
		return func(m *model) tea.Cmd {
			if result != nil {
				return m.showResult(result)
			}
			m.plan, m.notice = current, line{"The project has changed meanwhile, so nothing was done. This is the new plan.", warning}
			return nil
		}, err
	}))
}

func (m *model) showResult(result *restore.Result) tea.Cmd {
	did := line{"Nothing was changed.", warning}
	if result.Event != 0 {
		m.lastRecovery, did = result.Event, line{describe.Summary(result.Summary, false) + ".", good}
	}
	m.plan, m.marks, m.notice = nil, marks{}, did
	if len(result.Problems)+len(result.Branches) > 0 {
		m.page, m.notice = &pager{lines: []line{did}}, line{}
		for _, branch := range result.Branches {
			m.page.add(plain, describe.Branch(branch))
		}
		addProblems(m.page, m.project.dir, "These are not as they were:", result.Problems)
	}
	return m.reload()
}
