package cli

import (
	"errors"
	"fmt"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/history/describe"
	"github.com/keepfs/keepfs/cmd/internal/losses"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

// recoveryDir is projectDir, or else the folder that a run from here would have protected: one
// that changed only its other folders leaves no archive here.
func (a *app) recoveryDir() (string, error) {
	if dir, err := a.historyDir(); err == nil {
		return dir, nil
	}
	return a.projectHere()
}

// around runs use on the current project and the other folders of its last run.
func (a *app) around(use func(places []losses.Place) error) (err error) {
	projects := losses.Projects{}
	defer func() { err = errors.Join(err, projects.Close()) }()
	dir, err := a.recoveryDir()
	var places []losses.Place
	if err == nil {
		places, err = projects.Around(dir)
	}
	if len(places) == 0 {
		if _, noProject := a.projectDir(); noProject != nil {
			return noProject
		} else if err == nil {
			return fmt.Errorf("%s: %w", text.Quote(dir), journal.ErrNoArchive)
		}
	}
	if err != nil {
		return err
	}
	a.project = places[0].Client.Dir
	return use(places)
}

// sayChoice names the event that a command has chosen.
func (r recovery) sayChoice(event *journal.Event) {
	r.sayf("E%s", describe.Event(event)[1:])
}

// sayOpenLosses names the recent losses in place that are still open, but for those of the chosen events.
func (r recovery) sayOpenLosses(place losses.Place, chosen map[uint64]bool) error {
	const few = 3
	r.client = place.Client
	if place.Query.Since.IsZero() {
		place.Query.Since = time.Now().Add(-losses.Recent)
	}
	account, err := losses.ReadOpen(r.client, place.Query)
	if err != nil {
		return err
	}
	var own, others []losses.Loss
	for _, loss := range account.Losses() {
		switch {
		case len(loss.Open) == 0:
		case !chosen[loss.Event.ID]:
			others = append(others, loss)
		case !r.dryRun:
			own = append(own, loss)
		}
	}
	if len(own) > 0 {
		fmt.Fprint(r.out(), "The same command lost more, which is not back:\n", account.Tell(own, few, r.keepfs()))
	}
	if len(others) > 0 {
		fmt.Fprint(r.out(), "Other losses that are not back:\n", account.Tell(others, few, r.keepfs()))
	}
	return nil
}

// sayOtherLosses ends a recovery of choices by naming what else is lost in places.
func (r recovery) sayOtherLosses(places []losses.Place, choices []*losses.Choice) (err error) {
	for _, place := range places {
		chosen := map[uint64]bool{}
		for _, choice := range choices {
			if choice.Client == place.Client {
				chosen[choice.Event.ID] = true
			}
		}
		err = errors.Join(err, r.sayOpenLosses(place, chosen))
	}
	return err
}

// nothingLeft explains that there is no event for the command called what, and lists the newest
// that it passed over, each with the command that takes it all the same.
func (r recovery) nothingLeft(what string) error {
	events, err := losses.PassedOver(r.client, what == "undelete")
	if err != nil {
		return err
	}
	if len(events) > 0 {
		r.sayf("Only routine work is left:")
	}
	for i := range events {
		event := &events[i]
		command := fmt.Sprintf("undelete --event %d", event.ID)
		if all := event.Tally.All; all.Deleted == 0 || all.Created+all.Overwritten > 0 {
			command = fmt.Sprint("undo ", event.ID)
		}
		r.sayf("  %s\n      %s %s", describe.Event(event), r.keepfs(), command)
	}
	return fmt.Errorf("there is nothing left to %s. '%s log' lists what has happened", what, r.keepfs())
}
