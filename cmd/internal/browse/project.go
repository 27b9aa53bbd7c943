package browse

import (
	"context"
	"sync"

	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
)

// access opens a project for one operation at a time: while it is open, nobody can mount or unmount it.
type access struct {
	dir string

	mu         sync.Mutex // held for each operation; guards recoveries
	recoveries []*restore.Result
}

// use runs an operation that needs history to be up to date, which without a mount takes a checkpoint.
func (p *access) use(ctx context.Context, operation func(*project.Client) error) error {
	return p.opened(ctx, project.Open, operation)
}

// look runs an operation that only reads what is recorded already.
func (p *access) look(ctx context.Context, operation func(*project.Client) error) error {
	return p.opened(ctx, project.OpenAsIs, operation)
}

func (p *access) opened(ctx context.Context, open func(string) (*project.Client, error), operation func(*project.Client) error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := ctx.Err(); err != nil {
		return err
	}
	return project.With(open, p.dir, operation)
}

// wait lets the operation under way finish, and returns all recoveries so far.
func (p *access) wait() []*restore.Result {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.recoveries
}

// pageSize is how many entries are read in one operation, after which others have their turn.
const pageSize = 25_000

// page returns the next page of query's entries, and moves query on. It is the last if done.
func (p *access) page(ctx context.Context, query *journal.Query) (entries []journal.Entry, done bool, err error) {
	err = p.look(ctx, func(client *project.Client) (err error) {
		entries, err = client.Entries(*query)
		return err
	})
	if len(entries) > 0 {
		query.First = entries[len(entries)-1].ID + 1
	}
	done, query.Limit = len(entries) < query.Limit, max(query.Limit, pageSize)
	if !query.Scope.Whole() { // each page of a search costs a pass over all paths, so take few
		query.Limit *= 4
	}
	return entries, done, err
}
