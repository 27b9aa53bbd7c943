package restore

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// classes says what the paths of today's tree are.
func (p *Project) classes() *class.Tree {
	today := newTree(newDisk(p))
	return &class.Tree{Has: func(path string) bool { return today.get(path) != nil }}
}

// completeRepositories makes g leave each repository whole: it settles the refs, and adds what git
// needs for the refs, logs and indexes that go back.
func (g *Goal) completeRepositories() error {
	since := map[string]map[uint64]bool{} // by object store: entries that are put back
	needs := func(store string, entry uint64) {
		if since[store] == nil {
			since[store] = map[uint64]bool{}
		}
		since[store][entry] = true
	}
	for _, dir := range slices.Sorted(maps.Keys(g.repositories)) {
		if err := g.settleRefs(g.repositories[dir]); err != nil {
			return err
		}
		for _, entry := range g.repositories[dir].objectsOf {
			needs(join(dir, "objects"), entry)
		}
	}
	classes := g.project.classes()
	earliest := map[string]uint64{}
	var lists []string
	g.tree.root.eachVersion("", func(file string, n *node) {
		git := classes.Git(file)
		if !g.scope.Covers(file) || !namesCommits(git.Part) {
			return
		}
		earliest[git.Objects()] = min(cmp.Or(earliest[git.Objects()], n.source.Entry), n.source.Entry)
		if git.Name == tablesList {
			lists = append(lists, file)
		}
	})
	for _, list := range lists {
		g.recallTables(list)
	}
	for store, entry := range earliest {
		needs(store, entry)
	}
	for store, entries := range since {
		for entry := range entries {
			if err := g.recallCollected(store, entry); err != nil {
				return err
			}
		}
	}
	return nil
}

// namesCommits reports whether the files of a part of a git folder point into its object store.
func namesCommits(part class.Part) bool {
	return part == class.Ref || part == class.Reflog || part == class.Head || part == class.State
}

// eachVersion visits the files under dir that come from the archive.
func (dir *node) eachVersion(dirPath string, visit func(path string, n *node)) {
	for name, n := range dir.children {
		switch {
		case n == nil:
		case n.IsDir():
			n.eachVersion(join(dirPath, name), visit)
		case n.source.Entry != 0:
			visit(join(dirPath, name), n)
		}
	}
}

// recall puts n into g at file, even if that was not asked for.
func (g *Goal) recall(file string, n *node) {
	g.tree.put(file, n)
	if !g.scope.Covers(file) {
		g.scope.Paths = append(slices.Clip(g.scope.Paths), file)
	}
}

// recallCollected adds the objects that have gone from store since the event of entry first began,
// as rm -r takes them in any order. What g puts back may be all that needed them.
func (g *Goal) recallCollected(store string, first uint64) error {
	entries, err := g.project.Entries(journal.Query{First: first, Limit: 1})
	if err != nil || len(entries) == 0 {
		return err
	}
	event, err := g.project.Event(entries[0].Event)
	if err != nil {
		return err
	}
	entries, err = g.project.Entries(journal.Query{Scope: journal.Scope{Paths: []string{store}}, First: event.Tally.First})
	newer := map[string]bool{}
	for i := range entries {
		e := &entries[i]
		loose := len(path.Base(path.Dir(e.Path))) == 2
		packed := path.Ext(e.Path) == ".pack" || path.Ext(e.Path) == ".idx"
		switch {
		case e.Op == journal.Create || e.Op == journal.Rename:
			newer[e.Path] = e.ID > first
		case e.ID < first && (e.Event != event.ID || e.Has(journal.Fresh)):
		case !e.Destroys() || newer[e.Path] || !loose && !packed || g.tree.obstacle(e.Path) != "":
		case g.tree.get(e.Path) != nil && g.scope.Covers(e.Path):
		case e.Restorable():
			g.recall(e.Path, versionOf(e))
		default:
			g.problems = append(g.problems, Problem{Path: store, Why: "some objects that git has collected since are no longer kept: 'git fsck' tells whether they were needed"})
		}
	}
	return err
}

// recallTables adds the tables that g's version of a list of them names. If one is no longer kept,
// git could not use the rest, so the refs stay as they are today.
func (g *Goal) recallTables(list string) {
	today, folder := newTree(g.tree.disk), path.Dir(list)
	for _, table := range tablesIn(parentOf(folder), g.project.text(g.tree.get(list))) {
		n := g.project.liveOrKept(today, table)
		if n == nil {
			g.keep(folder, today)
			g.problems = append(g.problems, Problem{Path: folder, Why: "some of git's tables of that time are no longer kept, so the branches stay as they are"})
			return
		}
		g.recall(table, n)
	}
}

// tablesIn returns the paths of the tables that list, of the git folder dir, names, oldest first.
func tablesIn(dir, list string) []string {
	var tables []string
	for name := range strings.FieldsSeq(list) {
		tables = append(tables, join(dir, "reftable/"+path.Base(name)))
	}
	return tables
}

// liveOrKept returns a file whose content never changes: today's, else its kept version, else nil.
func (p *Project) liveOrKept(today *tree, file string) *node {
	if n := today.get(file); n != nil {
		return n
	}
	entries, _ := p.Entries(journal.Query{Scope: journal.Scope{Paths: []string{file}}}) // unread, it counts as not kept
	for i := range slices.Backward(entries) {
		if entries[i].Has(journal.Kept) && entries[i].Path == file {
			return versionOf(&entries[i])
		}
	}
	return nil
}
