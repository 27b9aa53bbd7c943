package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/losses"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/restore"
)

// restoreLost puts back what `lost` lists.
func (r recovery) restoreLost(options *restoreOptions, paths []string) error {
	scope, err := r.lostScope(r.client, paths)
	if err != nil {
		return err
	}
	query := losses.Query{Scope: scope, Since: lostSince(options.since)}
	if options.event != "" {
		event, err := eventNumbered(r.client, options.event)
		if err != nil {
			return err
		}
		query.Events, query.Since = []uint64{event.ID}, options.since.Time
	}
	account, err := losses.ReadLosses(r.client, query)
	if err != nil {
		return err
	}
	versions, left := account.PutBack()
	if len(versions) > 0 {
		err = r.putBack(versions)
	} else if len(account.Losses()) == 0 {
		r.sayf("Nothing to do: there is no such open loss. '%s lost' lists recent ones, and counts older ones.", r.keepfs())
	}
	superseded, unmended := account.Leftovers(left)
	for _, v := range superseded[:min(len(superseded), maxProblemsTold)] {
		r.sayf("%s was lost again later. To have that version instead: %s restore --id %d", text.Escape(v.Home()), r.keepfs(), v.ID)
	}
	if more := len(superseded) - maxProblemsTold; more > 0 {
		r.sayf("The same goes for %s: '%s restore --list' lists them.", text.Count(more, "more version"), r.keepfs())
	}
	if len(unmended) > 0 {
		err = errors.Join(err, &exitError{exitPartial, fmt.Sprint("restore --lost cannot bring these back:\n",
			strings.TrimSuffix(account.Tell(unmended, maxProblemsTold, r.keepfs()), "\n"))})
	}
	return err
}

func (r recovery) putBack(versions []restore.Deletion) error {
	goalOf := r.client.Versions
	if r.to != "" {
		goalOf = r.client.Alone
	}
	goal, err := goalOf(versions)
	if err != nil {
		return err
	}
	return r.carryOut(goal)
}
