package restore

import (
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// Branch is a git branch that has been moved. An empty commit means that it did not exist.
type Branch struct {
	Repository string // the path of its git folder
	// Name is a branch's own. A tag's begins with "refs/tags/", and the stash is "refs/stash".
	Name     string
	From, To string
}

// ChangedBranches returns the branches, tags and stashes that were in the version which e destroyed,
// however git stores them, and that are gone today or point elsewhere.
func (p *Project) ChangedBranches(e *journal.Entry) []Branch {
	git := p.classes().Git(e.Home())
	if git.Part != class.Ref || !e.Has(journal.Kept) || git.Reftable() && git.Name != tablesList {
		return nil
	}
	then, content := map[string]string{}, p.text(versionOf(e))
	var stashes []Branch
	switch git.Name {
	case "packed-refs":
		readPackedRefs(content, then)
	case tablesList:
		tables := p.tables(git.Dir, content)
		for _, table := range tables {
			readReftable(table, then)
		}
		if then["refs/stash"] != "" { // that is only the newest
			stashes = p.droppedStashes(git.Dir, tables)
			delete(then, "refs/stash")
		}
	default:
		then[git.Name] = strings.TrimSpace(content)
	}
	changed := movedBranches(git.Dir, named(then), p.branches(git.Dir))
	return append(slices.DeleteFunc(changed, func(b Branch) bool { return b.From == "" }), stashes...)
}

// tables returns the content of each table that list, of the git folder dir, names.
func (p *Project) tables(dir, list string) (tables []string) {
	today := newTree(newDisk(p))
	for _, table := range tablesIn(dir, list) {
		tables = append(tables, p.text(p.liveOrKept(today, table)))
	}
	return tables
}

// droppedStashes returns the stashes in tables that the git folder dir lacks today.
func (p *Project) droppedStashes(dir string, tables []string) (dropped []Branch) {
	left := stashesIn(p.tables(dir, p.text(newTree(newDisk(p)).get(join(dir, tablesList)))))
	for _, commit := range stashesIn(tables) {
		if !slices.Contains(left, commit) {
			dropped = append(dropped, Branch{Repository: dir, Name: "refs/stash", From: commit})
		}
	}
	return dropped
}

// repositories returns the git folders whose branches the plan may move.
func (plan *Plan) repositories() []string {
	found, classes := map[string]bool{}, plan.goal.project.classes()
	for path := range plan.touched {
		if git := classes.Git(path); git.Part == class.Ref {
			found[git.Dir] = true
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// branches reads the commit of each branch in the git folder dir, by Branch.Name.
func (p *Project) branches(dir string) map[string]string {
	commits, today := map[string]string{}, newTree(newDisk(p))
	readPackedRefs(p.text(today.get(join(dir, "packed-refs"))), commits)
	for _, table := range p.tables(dir, p.text(today.get(join(dir, tablesList)))) {
		readReftable(table, commits)
	}
	loose := journal.Scope{Paths: []string{join(dir, "refs/heads"), join(dir, "refs/tags"), join(dir, "refs/stash")}}
	today.walk(loose, func(file string, n *node) bool {
		if n.IsRegular() && path.Ext(file) != ".lock" {
			commits[strings.TrimPrefix(file[len(dir):], "/")] = strings.TrimSpace(p.text(n))
		}
		return true
	})
	return named(commits)
}

// named returns the refs that are the user's own, by Branch.Name.
func named(refs map[string]string) map[string]string {
	commits := map[string]string{}
	for ref, commit := range refs {
		name, isBranch := strings.CutPrefix(ref, "refs/heads/")
		if isBranch || strings.HasPrefix(ref, "refs/tags/") || ref == "refs/stash" {
			commits[name] = commit
		}
	}
	return commits
}

func readPackedRefs(content string, commits map[string]string) {
	for line := range strings.Lines(content) {
		if commit, name, ok := strings.Cut(strings.TrimSpace(line), " "); ok && commit != "#" {
			commits[name] = commit
		}
	}
}

// text returns the bytes of n, which may be nil, as far as they can be read.
func (p *Project) text(n *node) string {
	const enough = 64 << 20
	if n == nil || !n.IsRegular() || n.missing != "" {
		return ""
	}
	content, _ := io.ReadAll(io.LimitReader(p.Read(n.source), enough)) // what cannot be read names no branch
	return string(content)
}

func movedBranches(repository string, before, after map[string]string) []Branch {
	all := map[string]string{}
	maps.Copy(all, before)
	maps.Copy(all, after)
	var moved []Branch
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if before[name] != after[name] {
			moved = append(moved, Branch{repository, name, before[name], after[name]})
		}
	}
	return moved
}
