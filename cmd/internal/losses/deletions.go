package losses

import (
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/journal"
)

// WithMissingFiles returns, newest first, the numbers of those of events for which undelete has
// somebody's work to bring back.
func WithMissingFiles(client *daemon.Client, events []journal.Event) (ids []uint64) {
	var q Query
	for _, event := range events {
		q.Events = append(q.Events, event.ID)
	}
	account, err := skim(client, q, draftAge)
	if err != nil {
		return nil // there is then only no such advice
	}
	r, candidates := account.reading, account.candidates(deletion)
	if r.examine(candidates) != nil {
		return nil
	}
	for _, c := range candidates {
		if slices.ContainsFunc(worthRecovering(c.versions), func(v *Version) bool { return v.Restorable() && !r.has(v.Home()) }) {
			ids = append(ids, c.event.ID)
		}
	}
	return ids
}

// DeletedWork returns the numbers of the events since the given time that deleted more than noise,
// generated files, drafts and what has been committed, whether or not that is back.
func DeletedWork(client *daemon.Client, since time.Time) (map[uint64]bool, error) {
	account, err := skim(client, Query{Since: since}, draftAge)
	if err != nil {
		return nil, err
	}
	ids := map[uint64]bool{}
	for _, v := range account.Versions {
		if v.Back && v.Worth > Generated && !v.By.Recovery && deletion(v) {
			ids[v.Event] = true
		}
	}
	candidates := account.candidates(deletion)
	err = account.reading.examine(candidates)
	for _, c := range candidates {
		ids[c.event.ID] = ids[c.event.ID] || len(worthRecovering(c.versions)) > 0
	}
	return ids, err
}

func deletion(v *Version) bool { return v.Deletes() && !v.DropsBackup() }
