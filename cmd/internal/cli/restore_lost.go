package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/losses"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/restore"
)

// restoreLost puts back what `lost` lists.
func (r recovery) restoreLost(options *restoreOptions, paths []string) error {
	query, err := r.lossQuery(r.client, paths, options.event, options.since)
	if err != nil {
		return err
	}
	if len(paths) > 0 || options.event != "" {
		return r.restoreLosses(options, query)
	}
	other := r
	restoreIn := func(client *project.Client, query losses.Query) error {
		other.client = client
		sayWhere(r.out(), client.Dir)
		return other.restoreLosses(options, query)
	}
	err = lossesBeyond(r.client, query.Since, func(b losses.Beyond) error {
		return restoreIn(b.Client, losses.Query{Events: b.Events(), Since: query.Since})
	})
	err = errors.Join(err, losses.InSharedRepository(r.client.Dir, query.Since, restoreIn))
	if other.client != r.client {
		sayWhere(r.out(), r.client.Dir)
	}
	return errors.Join(err, r.restoreLosses(options, query))
}

func (r recovery) restoreLosses(options *restoreOptions, query losses.Query) error {
	account, err := losses.ReadLosses(r.client, query)
	if err != nil {
		return err
	}
	mending, err := account.Mend(options.force || r.to != "")
	if err != nil {
		return err
	}
	if !mending.Empty() {
		err = r.mend(mending)
	} else if len(account.Losses()) == 0 {
		r.sayf("Nothing to do: there is no such open loss %s. '%s lost' lists recent ones, and counts older ones.", project.Where(r.client.Dir), r.keepfs())
	}
	superseded := mending.Superseded
	for _, v := range superseded[:min(len(superseded), maxProblemsTold)] {
		r.sayf("%s was lost again later. To have that version instead: %s restore --id %d", text.Escape(v.Home()), r.keepfs(), v.ID)
	}
	if more := len(superseded) - maxProblemsTold; more > 0 {
		r.sayf("The same goes for %s: '%s restore --list' lists them.", text.Count(more, "more version"), r.keepfs())
	}
	if len(mending.Left) > 0 {
		err = errors.Join(err, &exitError{exitPartial, r.tellLeft(mending.Left)})
	}
	// Git may well have those, so only somebody who has asked for them is let down.
	if pruned := account.PrunedAway(); pruned != "" && !query.Scope.Whole() {
		err = errors.Join(err, &exitError{exitPartial, pruned})
	} else if pruned != "" {
		r.sayf("%s", pruned)
	}
	if unkept := account.NotKept(); len(unkept) > 0 {
		err = errors.Join(err, &exitError{exitPartial, fmt.Sprint("restore --lost cannot bring these back:\n",
			strings.TrimSuffix(account.Tell(unkept, maxProblemsTold, r.keepfs()), "\n"))})
	}
	return err
}

func (r recovery) mend(mending *losses.Mending) (err error) {
	var goal *restore.Goal
	if r.to == "" {
		goal, err = mending.Goal(r.client)
	} else {
		goal, err = r.client.Alone(mending.Versions())
	}
	if err != nil {
		return err
	}
	return r.carryOut(goal)
}

// tellLeft names each loss that later work is in the way of, with the command that forces it.
func (r recovery) tellLeft(left []losses.Left) string {
	message := "these were left as they are, because of later work. Forcing one keeps that work in the archive:"
	for _, loss := range left {
		message += fmt.Sprintf("\n  %s: %s\n      to replace it: %s restore --lost --force --event %d %s", text.Escape(loss.Home()),
			text.Escape(loss.Why), r.keepfs(), loss.Event, text.Quote(filepath.Join(r.client.Dir, loss.Home())))
	}
	return message
}
