package losses

import (
	"errors"
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
)

// WithMissingFiles returns, newest first, the numbers of those of events for which undelete has
// somebody's work to bring back.
func WithMissingFiles(client *project.Client, events []journal.Event) (ids []uint64) {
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
		if slices.ContainsFunc(worthRecovering(c.versions), func(v *Version) bool { return v.Restorable() && !r.source.has(v.Home()) }) {
			ids = append(ids, c.event.ID)
		}
	}
	return ids
}

// DeletionRequest says which deletions somebody has asked for.
type DeletionRequest struct {
	Scope        journal.Scope
	Named        bool      // the paths were typed, so routine files count too
	Since, Until time.Time // zero if not given
	Elsewhere    bool      // the files go to another folder, so it is no matter what is back already
}

// ChooseDeletions hands take the deletions that are meant, by event: with a start, all in the
// period; else, for each path named, those of the newest event that has any still missing.
func ChooseDeletions(client *project.Client, request DeletionRequest, take func(*journal.Event, []restore.Deletion)) (err error) {
	var work map[uint64]bool
	if !request.Named {
		work, err = deletedWork(client, request.Since)
	}
	if err != nil {
		return err
	}
	parts := []journal.Scope{request.Scope}
	if request.Named && request.Since.IsZero() {
		parts = request.Scope.Each()
	}
	for _, part := range parts {
		events, byEvent, err := client.LastDeleted(part, request.Since, request.Until)
		switch {
		case errors.Is(err, restore.ErrNothing):
		case err != nil:
			return err
		case !request.Since.IsZero():
			for i := range events {
				if request.Named || work[events[i].ID] {
					take(&events[i], byEvent[i])
				}
			}
		case request.Elsewhere:
			takeWithOverlapping(events, byEvent, 0, take)
		default:
			i, err := client.FirstMissing(events, byEvent)
			if err != nil {
				return err
			}
			takeWithOverlapping(events, byEvent, i, take)
		}
	}
	return nil
}

// takeWithOverlapping takes the chosen event, and those that checkpoints found while it lasted. They
// go by paths alone, so with several sessions at work, parts of one command may go to another.
func takeWithOverlapping(events []journal.Event, deletions [][]restore.Deletion, chosen int, take func(*journal.Event, []restore.Deletion)) {
	first := &events[chosen]
	take(first, deletions[chosen])
	for i := range events {
		other := &events[i]
		overlaps := first.Checkpoint && other.Checkpoint && !other.Time.After(first.End) && !first.Time.After(other.End)
		if i != chosen && overlaps && other.UndoneBy+other.UndeletedBy == 0 {
			take(other, deletions[i])
		}
	}
}

// deletedWork returns the numbers of the events since the given time that deleted more than noise,
// generated files, drafts and what has been committed, whether or not that is back.
func deletedWork(client *project.Client, since time.Time) (map[uint64]bool, error) {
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
