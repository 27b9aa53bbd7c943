package git

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// History counts what a repository holds and, as far as it knows, no remote does.
type History struct {
	Unpushed int // commits
	Stashes  int
}

// History counts the unpushed commits and the stashes. Without a remote, every commit is unpushed.
// It looks at HEAD, the branches and any further tips, such as "--tags".
func (r Repo) History(ctx context.Context, tips ...string) (History, error) {
	count, err := r.Query(ctx, slices.Concat([]string{"rev-list", "--count", "--ignore-missing", "HEAD", "--branches"}, tips, []string{"--not", "--remotes", "--"})...)
	if err != nil {
		return History{}, err
	}
	unpushed, err := strconv.Atoi(count)
	return History{Unpushed: unpushed, Stashes: len(r.Stashes(ctx))}, err
}

// Worktrees returns the folders of the working trees. The first is the main one, or a bare repository.
func (r Repo) Worktrees(ctx context.Context) ([]string, error) {
	listing, err := r.Query(ctx, "worktree", "list", "--porcelain")
	var dirs []string
	for line := range strings.SplitSeq(listing, "\n") {
		if dir, ok := strings.CutPrefix(line, "worktree "); ok {
			dirs = append(dirs, filepath.Clean(dir))
		}
	}
	return dirs, err
}

// Stashes returns the commit of each stash, newest first.
func (r Repo) Stashes(ctx context.Context) []string {
	out, _ := r.Query(ctx, "rev-list", "--walk-reflogs", "refs/stash", "--") // fails if there are none
	return strings.Fields(out)
}

// UnpushedLFS returns the Git LFS files that the current branch's unpushed commits changed, relative
// to the folder given to [Find].
func (r Repo) UnpushedLFS(ctx context.Context) ([]string, error) {
	large, err := r.List(ctx, "ls-files", "-z", "--", ":(attr:filter=lfs)")
	if len(large) == 0 {
		return nil, err
	}
	changed, err := r.List(ctx, "log", "-z", "--format=", "--name-only", "--no-renames", "--relative", "--root", "-c",
		"--ignore-missing", "HEAD", "--not", "--remotes", "--")
	slices.Sort(changed)
	return slices.DeleteFunc(large, func(name string) bool {
		_, found := slices.BinarySearch(changed, name)
		return !found
	}), err
}

// Bundle writes a git bundle of what no remote has. Stash N is in it as refs/stashes/N: the header
// is written here because `git bundle` takes only refs, and older stashes have none.
func (r Repo) Bundle(ctx context.Context, w io.Writer) error {
	listing, err := r.Query(ctx, "for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/tags", "refs/notes")
	if err != nil {
		return err
	}
	refs := strings.FieldsFunc(listing, func(r rune) bool { return r == '\n' })
	if head, err := r.Query(ctx, "rev-parse", "--verify", "--quiet", "HEAD"); err == nil {
		refs = append(refs, head+" HEAD")
	}
	for i, commit := range r.Stashes(ctx) {
		refs = append(refs, fmt.Sprintf("%s refs/stashes/%d", commit, i))
	}
	remotes, err := r.Query(ctx, "for-each-ref", "--format=^%(objectname)", "refs/remotes")
	if err != nil {
		return err
	}
	revisions := strings.Fields(remotes)
	header := "# v2 git bundle\n"
	for _, ref := range refs {
		object, _, _ := strings.Cut(ref, " ")
		revisions = append(revisions, object)
		if len(object) == 2*sha256.Size {
			header = "# v3 git bundle\n@object-format=sha256\n"
		}
	}
	input := strings.Join(revisions, "\n") + "\n"
	var commits strings.Builder
	err = r.run(ctx, invocation{args: []string{"rev-list", "--boundary", "--stdin"}, stdin: strings.NewReader(input), stdout: &commits})
	if err != nil {
		return err
	}
	prerequisites := slices.DeleteFunc(strings.Fields(commits.String()), func(commit string) bool { return commit[0] != '-' })
	if _, err := io.WriteString(w, header+strings.Join(slices.Concat(prerequisites, refs), "\n")+"\n\n"); err != nil {
		return err
	}
	return r.run(ctx, invocation{args: []string{"pack-objects", "--revs", "--stdout", "--quiet"}, stdin: strings.NewReader(input), stdout: w})
}

// LastCommitted returns when each file was last committed on the current branch, by its path from
// Root, if that was in the second of since or later.
func (r Repo) LastCommitted(ctx context.Context, since time.Time) map[string]time.Time {
	const mark = "/" // no path begins with one
	records, _ := r.List(ctx, "log", "-z", "--format="+mark+"%ct", "--name-only", "--no-renames", "--no-relative", "--root", "-c",
		fmt.Sprint("--max-age=", since.Unix()), "HEAD", "--") // fails before the first commit
	times := map[string]time.Time{}
	var committed time.Time
	for _, record := range records {
		record = strings.TrimPrefix(record, "\n")
		if digits, isCommit := strings.CutPrefix(record, mark); isCommit {
			seconds, _ := strconv.ParseInt(digits, 10, 64)
			committed = time.Unix(seconds, 0)
		} else if committed.After(times[record]) {
			times[record] = committed
		}
	}
	return times
}

// ChangedBy returns the files in which commit differs from its first parent.
func (r Repo) ChangedBy(ctx context.Context, commit string) ([]string, error) {
	return r.List(ctx, "diff-tree", "-r", "-z", "--name-only", "--end-of-options", commit+"^", commit)
}
