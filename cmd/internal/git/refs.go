package git

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

const stash = "refs/stash"

// RefSetter returns a function that moves one ref of a git folder, which is relative to project.
// from and to are commits, "ref: NAME" for a symbolic ref, or "" for none. For the stash, they are
// the one entry to drop or to add.
func RefSetter(project string) func(gitDir, name, from, to string) error {
	return func(gitDir, name, from, to string) error {
		return OfGitDir(filepath.Join(project, gitDir)).setRef(context.Background(), name, from, to)
	}
}

func (r Repo) setRef(ctx context.Context, name, from, to string) error {
	const reason = "keepfs: recovered"
	change := func(args ...string) error { return r.run(ctx, invocation{args: args}) }
	if target, symbolic := strings.CutPrefix(to, "ref: "); symbolic {
		return change("symbolic-ref", "-m", reason, "--", name, target)
	}
	// With the old value, git refuses if somebody has just moved the ref.
	old := []string{from}
	if strings.HasPrefix(from, "ref: ") {
		old = nil
	}
	switch {
	case to == "" && name == stash:
		i := slices.Index(r.Stashes(ctx), from)
		if i < 0 {
			return nil
		}
		return change("stash", "drop", "--quiet", fmt.Sprintf("stash@{%d}", i))
	case to == "":
		return change(append([]string{"update-ref", "--no-deref", "-d", "--", name}, old...)...)
	case change("rev-list", "--quiet", "--objects", "--not", "--all", "--not", "--end-of-options", to, "--") != nil:
		return errors.New("git lacks some of the objects of " + to + ", and they are no longer kept")
	case name == stash:
		subject, err := r.Query(ctx, "log", "-1", "--format=%s", to, "--")
		return errors.Join(err, change("stash", "store", "--quiet", "--message="+subject, to))
	}
	return change(append([]string{"update-ref", "--no-deref", "--create-reflog", "-m", reason, "--", name, to}, old...)...)
}

// HasHad reports whether the ref called name leads to commit, or has pointed to it.
func (r Repo) HasHad(ctx context.Context, name, commit string) bool {
	log, _ := r.Query(ctx, "rev-list", "--walk-reflogs", "--end-of-options", name, "--") // fails if it has none
	_, err := r.Query(ctx, "merge-base", "--is-ancestor", "--end-of-options", commit, name)
	return err == nil || strings.Contains(log, commit)
}
