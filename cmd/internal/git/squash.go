package git

import (
	"context"
	"io"
	"slices"
	"strings"
)

// Squashed reports whether a branch, local or remote, has one commit that makes all the changes of
// the commits that only tip leads to.
func (r Repo) Squashed(ctx context.Context, tip string) bool {
	const mostCommits, mostFiles = "--max-count=200", 500
	branches := []string{"--branches", "--remotes"}
	own, _ := r.Query(ctx, slices.Concat([]string{"rev-list", "--boundary", tip, "--not"}, branches, []string{"--"})...)
	var forks []string
	for id := range strings.FieldsSeq(own) {
		if fork, isBoundary := strings.CutPrefix(id, "-"); isBoundary {
			forks = append(forks, fork)
		}
	}
	if len(forks) > 1 { // the branch has had others merged into it
		newest, _ := r.Query(ctx, append([]string{"merge-base", "--independent"}, forks...)...)
		forks = strings.Fields(newest)
	}
	if len(forks) != 1 {
		return false
	}
	files, _ := r.List(ctx, "diff-tree", "-r", "-z", "--name-only", forks[0], tip)
	if len(files) == 0 {
		return false
	} else if len(files) > mostFiles {
		files = nil
	}
	later, _ := r.Query(ctx, slices.Concat([]string{"--literal-pathspecs", "rev-list", "--no-merges", mostCommits}, branches, []string{"^" + forks[0], "--"}, files)...)
	if later == "" {
		return false
	}
	ids := r.patchIDs(ctx, tip+" "+forks[0]+"\n"+later+"\n", files)
	for commit, id := range ids {
		if commit != tip && id == ids[tip] {
			return true
		}
	}
	return false
}

// patchIDs returns, by commit, an id of the changes that each makes to files. commits has one on each
// line, perhaps followed by what is to count as its parent.
func (r Repo) patchIDs(ctx context.Context, commits string, files []string) map[string]string {
	patches, write := io.Pipe()
	defer func() { _ = patches.Close() }() // it only ends the writer
	go func() {
		args := append([]string{"--literal-pathspecs", "diff-tree", "--stdin", "-p", "-U0", "--binary", "--"}, files...)
		write.CloseWithError(r.run(ctx, invocation{args: args, stdin: strings.NewReader(commits), stdout: write}))
	}()
	var out strings.Builder
	if r.run(ctx, invocation{args: []string{"patch-id", "--stable"}, stdin: patches, stdout: &out}) != nil {
		return nil
	}
	ids := map[string]string{}
	for line := range strings.Lines(out.String()) {
		id, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
		ids[commit] = id
	}
	return ids
}
