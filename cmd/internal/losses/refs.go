package losses

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/journal/class"
	"github.com/keepfs/keepfs/restore"
)

const stashLog, index = "logs/refs/stash", "index"

// usersRef reports whether a ref is a branch or a tag. Git looks after the others.
func usersRef(name string) bool {
	return strings.HasPrefix(name, "refs/heads/") || strings.HasPrefix(name, "refs/tags/")
}

// commitsIn returns the commits that a loose ref or the stash's log, called name, points to.
func (r *reading) commitsIn(name string, file *restore.Version) (commits []string) {
	if file == nil || file.Missing != "" || name != stashLog && !usersRef(name) {
		return nil
	}
	content, _ := r.head(file)
	for line := range strings.Lines(string(content)) {
		if fields := strings.Fields(line); len(fields) > 0 {
			commits = append(commits, fields[min(1, len(fields)-1)])
		}
	}
	return commits
}

// onRefs asks git about commits, which are by git folder. It leaves out those that are gone.
func (r *reading) onRefs(commits map[string][]string) map[string]map[string]bool {
	found := map[string]map[string]bool{}
	for dir, ids := range commits {
		r.repositories.ask(func(ctx context.Context) { found[dir] = r.source.gitFolder(dir).OnRefs(ctx, ids) })
	}
	return found
}

// popped reports whether v's event put the work of the stash commit back in the files, and only
// then dropped it.
func (r *reading) popped(v *Version, gitDir, commit string) (popped bool) {
	d := r.deeds[v.Event]
	if d.lostObjects && !d.wrotePack { // the repository went
		return false
	}
	if !d.changedWork || runsGit(r.wordsOf(v.Event), "pop", "apply", "branch") {
		return d.changedWork
	}
	r.repositories.ask(func(ctx context.Context) {
		files, err := r.source.gitFolder(gitDir).ChangedBy(ctx, commit)
		popped = err == nil && !runsGit(r.wordsOf(v.Event), "drop", "clear") &&
			!slices.ContainsFunc(files, func(file string) bool { return r.changed[change{v.Event, path.Join(path.Dir(gitDir), file)}] == "" })
	})
	return popped
}

// mayHaveStranded reports whether the commits from which event moved a ref may be gone: it took objects
// itself, or it went back to an older commit, as a reset does, and git has collected objects since.
// An amend or a rebase is not meant, since its new commits stand for the old, and nor is a reset that
// leaves their work in the files, as a squash does.
func (r *reading) mayHaveStranded(event uint64) bool {
	d, words := r.deeds[event], r.wordsOf(event)
	wentBack := !d.addedObjects
	if runsGit(words, "reset") {
		wentBack = slices.ContainsFunc(words, func(word string) bool { return word == "--hard" || word == "--keep" || word == "--merge" })
	}
	return d.lostObjects || r.lastCollection > event && wentBack
}

// holdsRefs reports whether v is a file that may have been all that named a commit. A reset of a packed
// branch destroys no such file, so the index stands in for it.
func (r *reading) holdsRefs(v *Version) bool {
	place := r.tree.Git(v.Home())
	standsIn := place.Name == index && r.deeds[v.Event].movedRef && r.mayHaveStranded(v.Event)
	return (place.Part == class.Ref || place.Name == stashLog || standsIn) && !v.IsDir() && !v.facts.fresh && !v.facts.byRecovery
}

// mayDropRef spares reading the refs around a commit, which only overwrites a branch's own file.
func (r *reading) mayDropRef(v *Version) bool {
	name := r.tree.Git(v.Home()).Name
	if !strings.HasPrefix(name, "refs/") || name == restore.Stash {
		return true
	}
	return usersRef(name) && (v.Deletes() || r.mayHaveStranded(v.Event))
}

// findReplacedRepositories finds what git wrote for itself in a deleted repository whose place another
// has taken. Those files mean nothing there: what is lost is the refs that they held.
func (r *reading) findReplacedRepositories(versions []*Version) {
	stands := map[string]bool{}
	for _, v := range filter(versions, func(v *Version) bool { return v.facts.repositoryDeleted && !v.facts.draft() }) {
		place := r.tree.Git(v.Home())
		if _, known := stands[place.Dir]; !known {
			stands[place.Dir] = r.source.IsRepository(place.Dir)
		}
		cache := strings.HasPrefix(place.Name, "objects/info/") && place.Name != "objects/info/alternates"
		stillOfUse := place.Part == class.Other || place.Part == class.Object && !cache
		if stands[place.Dir] && !stillOfUse {
			v.facts.repositoryDeleted, v.facts.tidied = false, true
		}
	}
}

// findDroppedCommits finds the branches, tags and stashes that were all that led to a commit, and
// gives each to the version that held it.
func (r *reading) findDroppedCommits(versions []*Version) {
	holders, events := map[change]*Version{}, map[string]map[uint64]bool{}
	for _, v := range filter(versions, func(v *Version) bool { return !v.facts.repositoryDeleted && r.holdsRefs(v) }) {
		holders[change{v.Event, v.Home()}] = cmp.Or(holders[change{v.Event, v.Home()}], v)
		if dir := r.tree.Git(v.Home()).Dir; r.mayDropRef(v) {
			if events[dir] == nil {
				events[dir] = map[uint64]bool{}
			}
			events[dir][v.Event] = true
		}
	}
	commits := map[string][]string{}
	for dir := range events {
		changes, err := r.source.RefChanges(dir, events[dir])
		r.err = cmp.Or(r.err, err)
		for _, c := range changes {
			var v *Version
			for _, file := range append(c.Files(), path.Join(dir, index)) {
				v = cmp.Or(v, holders[change{c.Event, file}])
			}
			if v != nil && r.takesAway(v, c) {
				v.refs, commits[dir] = append(v.refs, c), append(commits[dir], c.From)
			}
		}
	}
	held := r.onRefs(commits)
	for _, v := range versions {
		v.refs = slices.DeleteFunc(v.refs, func(c restore.EventRefChange) bool {
			spare := held[c.Repository][c.From] && !r.deeds[v.Event].lostObjects
			return c.Today != "" && (spare || r.movedOn(c))
		})
		for _, c := range v.refs {
			switch {
			case c.Today == "" && held[c.Repository][c.From]:
			case r.squashed(c):
				v.facts.squashed = true
			default:
				v.facts.dropsCommits, v.facts.stash = true, v.facts.stash || c.Name == restore.Stash
			}
		}
	}
}

// squashed reports whether c deleted a branch whose changes another has in one commit.
func (r *reading) squashed(c restore.EventRefChange) (squashed bool) {
	if c.To != "" || !strings.HasPrefix(c.Name, "refs/heads/") || r.deeds[c.Event].lostObjects {
		return false
	}
	r.repositories.ask(func(ctx context.Context) { squashed = r.source.gitFolder(c.Repository).Squashed(ctx, c.From) })
	return squashed
}

// takesAway reports whether c, of v's event, deleted a branch, tag or stash that is not back. If
// objects have gone too, as with a fresh clone in its place, a name may be all that is left of a
// branch, so one that moved counts as well.
func (r *reading) takesAway(v *Version, c restore.EventRefChange) bool {
	switch {
	case !c.Users() || c.From == "" || c.From == c.Today:
		return false
	case c.To != "":
		return r.mayHaveStranded(v.Event) && (!r.deeds[v.Event].lostObjects || !v.facts.draft())
	}
	return c.Name != restore.Stash || !r.popped(v, c.Repository, c.From)
}

// movedOn reports whether the ref of today's name has had the commit that c took from it, and so is
// the same branch.
func (r *reading) movedOn(c restore.EventRefChange) (had bool) {
	r.repositories.ask(func(ctx context.Context) {
		had = r.source.gitFolder(c.Repository).HasHad(ctx, c.Name, c.From)
	})
	return had
}

// findOnRefs finds the refs that only moved forward, or whose commits another has.
func (r *reading) findOnRefs(versions []*Version) {
	versions = filter(versions, func(v *Version) bool { return v.facts.git == class.Ref && !v.IsDir() && v.Restorable() })
	commits, own := map[string][]string{}, map[*Version][]string{}
	for _, v := range versions {
		place := r.tree.Git(v.Home())
		own[v] = r.commitsIn(place.Name, v.file())
		commits[place.Dir] = append(commits[place.Dir], own[v]...)
	}
	held := r.onRefs(commits)
	for _, v := range versions {
		d, place := r.deeds[v.Event], r.tree.Git(v.Home())
		v.facts.inGit = !slices.ContainsFunc(own[v], func(commit string) bool { return !held[place.Dir][commit] })
		if place.Reftable() { // every change of any ref rewrites its files, so go by the command
			v.facts.inGit = !runsGit(r.wordsOf(v.Event), "reset", "rebase", "stash", "update-ref")
		}
		v.committed = v.facts.inGit && !d.changedStash && len(v.refs) == 0
	}
}
