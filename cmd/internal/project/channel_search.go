package project

import (
	"io"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/keepfs/keepfs/cmd/internal/history/search"
	"github.com/keepfs/keepfs/journal"
)

// Searched is the outcome of searching one version.
type Searched struct {
	search.Result
	Failure string // why it could not be read
}

type searchArgument struct {
	Expression string
	Versions   []journal.Source
	Limit      int
}

// The search runs beside the archive, since sending every byte to the command would be slower than reading it.
var searchVersions = newMethod("search", func(s *conversation, a searchArgument) ([]Searched, error) {
	pattern, err := search.Compile(a.Expression)
	if err != nil {
		return nil, err
	}
	const mostWorkers = 4 // a mount has other work too
	results := make([]Searched, len(a.Versions))
	var workers sync.WaitGroup
	var taken atomic.Int64
	for range min(runtime.NumCPU(), mostWorkers) {
		workers.Go(func() {
			scanner := pattern.Scanner()
			for i := taken.Add(1) - 1; i < int64(len(results)); i = taken.Add(1) - 1 {
				results[i] = searchVersion(s.archive, scanner, a.Versions[i], a.Limit)
			}
		})
	}
	workers.Wait()
	return results, nil
})

func searchVersion(archive *journal.Archive, scanner *search.Scanner, version journal.Source, limit int) Searched {
	file, err := archive.OpenVersion(version.Entry)
	if err != nil {
		return Searched{Failure: err.Error()}
	}
	defer file.Close()
	result, err := scanner.Scan(io.LimitReader(file, version.Size), limit)
	if err != nil {
		return Searched{result, err.Error()}
	}
	return Searched{Result: result}
}

// Search returns, for each of the kept versions, up to limit lines that match expression.
func (c *Client) Search(expression string, versions []journal.Source, limit int) ([]Searched, error) {
	return searchVersions.call(c, searchArgument{expression, versions, limit})
}
