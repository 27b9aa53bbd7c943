package git

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/text"
)

// Summary counts what only this disk holds.
type Summary struct {
	Edited, Untracked, Ignored int   // files
	Bytes                      int64 // of those files
	History
	// Names are the top-level files and folders ("data/") that hold those files. Only Survey sets it.
	Names []string
}

// Survey sums up the project at the absolute path dir, which need not be a repository.
// With an error, such as the end of ctx, the summary holds what could be counted.
func Survey(ctx context.Context, dir string) (Summary, error) {
	var summary Summary
	var failure error
	scanner := Scanner{Project: dir}
	for item, err := range scanner.Items(ctx, dir) {
		if err == nil {
			err = summary.Add(ctx, item)
		}
		failure = cmp.Or(failure, err)
		if err != nil || item.Kind == Repository {
			continue
		}
		name := strings.SplitAfter(strings.TrimPrefix(filepath.ToSlash(item.Path[len(dir):]), "/"), "/")[0]
		if len(summary.Names) == 0 || summary.Names[len(summary.Names)-1] != name {
			summary.Names = append(summary.Names, name)
		}
	}
	return summary, failure
}

// Add counts item. A .git file counts for nothing: the history that it points to is elsewhere.
func (s *Summary) Add(ctx context.Context, item Item) error {
	switch item.Kind {
	case Edited:
		s.Edited++
	case Untracked:
		s.Untracked++
	case Ignored:
		s.Ignored++
	case Repository:
		if !item.Info.IsDir() {
			return nil
		}
		history, err := OfGitDir(item.Path).History(ctx)
		s.Unpushed += history.Unpushed
		s.Stashes += history.Stashes
		return err
	}
	s.Bytes += item.Info.Size()
	return nil
}

// Files returns how many files were counted.
func (s Summary) Files() int { return s.Edited + s.Untracked + s.Ignored }

// Empty reports whether git could give everything back.
func (s Summary) Empty() bool { return s.Files() == 0 && s.History == History{} }

// String reads like "1 edited file, 5 ignored files (3.1 MB), 2 unpushed commits". It is "" if Empty.
func (s Summary) String() string {
	count := func(n int, noun string) []string {
		if n == 0 {
			return nil
		}
		return []string{text.Count(n, noun)}
	}
	files := slices.Concat(count(s.Edited, "edited file"), count(s.Untracked, "untracked file"), count(s.Ignored, "ignored file"))
	if len(files) > 0 {
		files[len(files)-1] += fmt.Sprintf(" (%s)", text.Size(s.Bytes))
	}
	stashes := count(s.Stashes, "stash entry")
	return strings.Join(slices.Concat(files, count(s.Unpushed, "unpushed commit"), stashes), ", ")
}
