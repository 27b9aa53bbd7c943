package losses

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal/class"
	"github.com/keepfs/keepfs/restore"
)

const stashLog = "logs/refs/stash"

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
		r.repositories.ask(func(ctx context.Context) { found[dir] = git.At(filepath.Join(r.client.Dir, dir)).OnRefs(ctx, ids) })
	}
	return found
}

// missingRefs returns the branches, tags and stashes that v had, and that its repository now lacks.
// If v's event took objects too, as a fresh clone in its place does, a name may be all that is left
// of a branch, so those that point elsewhere count as well.
func (r *reading) missingRefs(v *Version) (missing []restore.Branch) {
	place := r.tree.Git(v.Home())
	if place.Name != stashLog {
		moved := r.deeds[v.Event].lostObjects && !v.facts.draft()
		if place.Part != class.Ref || usersRef(place.Name) && !v.Deletes() && !moved {
			return nil
		}
		return slices.DeleteFunc(r.client.ChangedBranches(v.Entry), func(b restore.Branch) bool {
			return b.To != "" && !moved || b.Name == "refs/stash" && !place.Reftable()
		})
	}
	var after []string
	if !v.Deletes() || v.remade {
		after = r.commitsIn(stashLog, r.successor(v))
	}
	after = append(after, r.commitsIn(stashLog, r.today.File(v.Home()))...)
	for _, commit := range r.commitsIn(stashLog, v.file()) {
		if !slices.Contains(after, commit) {
			missing = append(missing, restore.Branch{Repository: place.Dir, Name: "refs/stash", From: commit})
		}
	}
	return missing
}

// popped reports whether v's event put the work of the stash commit back in the files, and only
// then dropped it.
func (r *reading) popped(v *Version, gitDir, commit string) (popped bool) {
	d := r.deeds[v.Event]
	if !d.changedWork || runsGit(r.wordsOf(v.Event), "pop", "apply", "branch") {
		return d.changedWork
	}
	r.repositories.ask(func(ctx context.Context) {
		files, err := git.At(filepath.Join(r.client.Dir, gitDir)).List(ctx, "diff-tree", "-r", "-z", "--name-only", "--end-of-options", commit+"^", commit)
		popped = err == nil && !runsGit(r.wordsOf(v.Event), "drop", "clear") &&
			!slices.ContainsFunc(files, func(file string) bool { return r.changed[change{v.Event, path.Join(path.Dir(gitDir), file)}] == "" })
	})
	return popped
}

// findDroppedCommits finds the deleted branches, tags and stashes that were all that led to a commit.
func (r *reading) findDroppedCommits(versions []*Version) {
	commits := map[string][]string{}
	blamed := map[restore.Branch]bool{} // a file of many refs had it in earlier versions too
	for _, v := range slices.Backward(versions) {
		if f := &v.facts; f.noise || f.fresh || f.folder || f.tidied || f.repositoryDeleted || f.byRecovery {
			continue
		}
		for _, ref := range r.missingRefs(v) {
			key := ref
			if ref.Name != "refs/stash" && ref.To == "" && !v.Deletes() {
				key.From = ""
			}
			if !blamed[key] && (ref.Name != "refs/stash" || !r.popped(v, ref.Repository, ref.From)) {
				v.refs, commits[ref.Repository] = append(v.refs, ref), append(commits[ref.Repository], ref.From)
			}
			blamed[key] = true
		}
	}
	held := r.onRefs(commits)
	for _, v := range versions {
		v.refs = slices.DeleteFunc(v.refs, func(ref restore.Branch) bool {
			return ref.To != "" && (held[ref.Repository][ref.From] || r.inReflog(ref))
		})
		for _, ref := range v.refs {
			onRef, exists := held[ref.Repository][ref.From]
			v.facts.dropsCommits = v.facts.dropsCommits || !onRef
			v.facts.stash = v.facts.stash || !onRef && ref.Name == "refs/stash"
			v.collected, v.changedSince = v.collected || !exists, r.lastGitChange[v.Home()] > v.Event
		}
	}
}

// inReflog reports whether git still leads to the commit that ref has left.
func (r *reading) inReflog(ref restore.Branch) (held bool) {
	r.repositories.ask(func(ctx context.Context) {
		held = git.At(filepath.Join(r.client.Dir, ref.Repository)).Holds(ctx, []string{ref.From})[ref.From]
	})
	return held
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

// sharesRefs reports whether putting v back would also take back later changes to other refs.
func (v *Version) sharesRefs() bool {
	return v.facts.dropsCommits && v.changedSince
}

// gitCommands returns the commands that bring back the refs which v lost, and change no other.
func (r *reading) gitCommands(v *Version) (commands []string) {
	for _, ref := range v.refs {
		command := []string{"git", "--git-dir", filepath.Join(r.client.Dir, ref.Repository)}
		if ref.To != "" { // its name has later work now
			ref.Name += "-" + ref.From[:min(len(ref.From), 7)]
		}
		switch {
		case ref.Name == "refs/stash":
			command = append(command, "stash", "store", ref.From)
		case usersRef(ref.Name):
			command = append(command, "update-ref", ref.Name, ref.From)
		default:
			command = append(command, "update-ref", "refs/heads/"+ref.Name, ref.From)
		}
		commands = append(commands, text.Words(command))
	}
	return commands
}
