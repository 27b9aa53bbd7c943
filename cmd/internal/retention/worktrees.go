package retention

import (
	"errors"
	"math"
	"slices"

	"github.com/keepfs/keepfs/cmd/internal/losses"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
)

// tendRemovedWorktrees lets the private copy go with each worktree that git has removed. What git has
// of it is pruned, unless something was lost with it, which is then best recovered with all the rest.
func tendRemovedWorktrees() (failed error) {
	for _, dir := range project.RemovedWorktrees() {
		failed = errors.Join(failed, project.InPassing(dir, dropWorktree))
	}
	return failed
}

func dropWorktree(client *project.Client) error {
	if err := client.DropCopy(); err != nil {
		return err
	}
	ranker, err := losses.NewRanker(client)
	if err != nil {
		return err
	}
	ranking, _, err := ranker.Rank(client, func() bool { return false })
	if err != nil || slices.ContainsFunc(ranking, func(r journal.Ranked) bool { return r.Rank >= journal.RankLoss }) {
		return err
	}
	for i, r := range ranking {
		ranking[i].Pinned = r.Pinned || r.Rank != journal.RankSpare && r.Rank != journal.RankNoise
	}
	_, err = client.Prune(journal.Policy{Retention: true, Free: math.MaxInt64 / 2, Ranking: ranking})
	return errors.Join(err, client.RemoveIfEmpty())
}
