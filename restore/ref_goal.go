package restore

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// One of git's files can hold many refs, and another can overrule it. So outside a rewind, those
// files go back only if no ref has changed since, and all are to be as they were. Otherwise they stay,
// and git sets each ref by its name.

// repository is what a goal asks of one git folder.
type repository struct {
	dir    string
	events map[uint64]bool // whose changes it takes back, in whole or in part
	// versions are the kept files that were asked for. An undo has none.
	versions map[change]request
	state    []string // the index and its like, among the files of those events
	// only, if it is not nil, has the refs that are meant, of all that versions hold.
	only map[EventRefChange]bool

	stands    bool        // it is a repository today
	byName    []RefChange // for git to make
	objectsOf []uint64    // entries at whose time git had the objects that byName needs
}

type change struct {
	event uint64
	path  string
}

type request struct{ deleted, replace bool }

func (g *Goal) repository(dir string) *repository {
	if g.repositories == nil {
		g.repositories = map[string]*repository{}
	}
	if g.repositories[dir] == nil {
		g.repositories[dir] = &repository{dir: dir, events: map[uint64]bool{}, versions: map[change]request{}}
	}
	return g.repositories[dir]
}

// noteUndone notes that g takes e back, and returns the repository whose refs that concerns, or nil.
func (g *Goal) noteUndone(e *journal.Entry) *repository {
	git := g.classes().Git(e.Path)
	if !namesCommits(git.Part) || e.Path != join(git.Dir, git.Name) { // a linked worktree's own files hold no branch
		return nil
	}
	r := g.repository(git.Dir)
	r.events[e.Event] = true
	if git.Part == class.State {
		r.state = append(r.state, e.Path)
	}
	return r
}

// noteVersion notes that the file which e destroyed is to come back.
func (g *Goal) noteVersion(e *journal.Entry, replace bool) {
	if r := g.noteUndone(e); r != nil {
		r.versions[change{e.Event, e.Path}] = request{e.Deletes(), replace}
	}
}

// BringBackRefs takes changes back, wherever those refs point today. No other ref moves then,
// whichever of git's files g has.
func (g *Goal) BringBackRefs(changes []EventRefChange) {
	for _, c := range changes {
		g.repository(c.Repository).events[c.Event] = true
	}
	for _, r := range g.repositories {
		r.only = map[EventRefChange]bool{}
	}
	for _, c := range changes {
		c.Today = ""
		g.repositories[c.Repository].only[c] = true
	}
}

func (r *repository) undoesAll() bool { return len(r.versions) == 0 && r.only == nil }

// settleRefs decides how r's refs go back.
func (g *Goal) settleRefs(r *repository) error {
	p, today, files := g.project, newTree(g.tree.disk), refFiles(r.dir)
	r.stands = isRepository(today, r.dir)
	dir := g.tree.get(r.dir)
	comes, moves := !r.stands && len(r.only) == 0, dir != nil && dir.origin != nil && dir.origin.path != r.dir
	if dir == nil || comes || moves { // as a whole, so its files stay together
		return nil
	}
	if !g.scope.Covers(r.dir) && !leadsInto(g.scope, r.dir) {
		return nil
	}
	entries, err := p.refEntries(r.dir, r.events)
	byOthers := func(e journal.Entry) bool { return !r.events[e.Event] && changesRefs(&e, files) }
	wholeUndo := r.undoesAll() && g.scope.Covers(r.dir)
	if err != nil || len(entries) == 0 || wholeUndo && !slices.ContainsFunc(entries, byOthers) {
		return err
	}
	h, err := p.refHistory(g.tree.disk, r.dir, entries, r.events)
	if err != nil || wholeUndo && !h.changedSince {
		return err
	}
	if !r.stands { // its files come back from a time when it had lost these refs already
		h.today = p.refReader(r.dir).read(g.tree)
		g.setByName(r, h, g.wantedRefs(r, h), entries)
		return nil
	}
	g.keepRefFiles(r, h, today)
	want := g.wantedRefs(r, h)
	g.settleIndex(r, h, want, today)
	asBefore := len(h.before.unread) == 0 && maps.Equal(want, h.before.values)
	exact := asBefore && !h.changedSince && !maps.Equal(want, h.today.values)
	if exact {
		g.recallRefFiles(h)
	} else {
		g.setByName(r, h, want, entries)
	}
	g.settleConfig(r.dir, h.past, today, exact)
	return nil
}

// settleConfig keeps the settings with the ref files, if git has since been told to store refs in
// another way: they say which way that is.
func (g *Goal) settleConfig(dir string, past, today *tree, exact bool) {
	config, list := join(dir, "config"), join(dir, tablesList)
	switch wanted := g.tree.get(config); {
	case (past.get(list) == nil) == (today.get(list) == nil):
	case exact && past.get(config) != nil:
		g.recall(config, past.get(config))
	case wanted != nil && wanted.source.Entry != 0:
		g.keep(config, today)
		g.problems = append(g.problems, Problem{Path: config, Why: "git now stores its refs in another way, and could not read them with the old settings: 'keepfs show' prints those"})
	}
}

// setByName has git take r's refs from today's to want.
func (g *Goal) setByName(r *repository, h *refHistory, want map[string]string, entries []journal.Entry) {
	for _, c := range (&refs{values: want, stashes: h.before.stashes}).changesTo(h.today, r.dir) {
		c.From, c.To = c.To, c.From
		r.byName = append(r.byName, c)
		g.recallLog(c, h.past)
	}
	// Deletions come first, since one may free the name of another's folder.
	slices.SortStableFunc(r.byName, func(a, b RefChange) int { return min(len(a.To), 1) - min(len(b.To), 1) })
	r.noteObjects(entries)
}

// noteObjects notes the first entry of each of r's events, if any ref is to be set.
func (r *repository) noteObjects(entries []journal.Entry) {
	seen := map[uint64]bool{}
	for i := range entries {
		if e := &entries[i]; r.events[e.Event] && !seen[e.Event] && len(r.byName) > 0 {
			seen[e.Event], r.objectsOf = true, append(r.objectsOf, e.ID)
		}
		if r.undoesAll() && len(r.objectsOf) > 0 { // everything goes back to that one time
			return
		}
	}
}

// wantedRefs returns today's refs with the changes taken back that r asks for, and notes those that
// later work is in the way of.
func (g *Goal) wantedRefs(r *repository, h *refHistory) map[string]string {
	want := maps.Clone(h.today.values)
	inTheWay := func(name, why string) {
		g.conflicts = append(g.conflicts, conflict{Problem: Problem{Path: join(r.dir, name), Why: why}, certain: true})
	}
	for _, c := range slices.Backward(h.changes) {
		key, file := c.key(), join(r.dir, c.Name)
		asked, wanted := r.asks(c)
		switch now := want[key]; {
		case now == c.From:
			continue
		case r.undoesAll() && now != c.To && !c.Users() && c.Name != head: // a later fetch, say, is nobody's work
			continue
		case r.undoesAll() && slices.ContainsFunc(c.Files(), g.scope.Covers):
			if now != c.To {
				inTheWay(c.Name, "it has been moved or deleted since")
			}
		case !wanted:
			continue
		case h.today.values[key] != "" && !asked.replace:
			if c.Users() {
				g.problems = append(g.problems, Problem{Path: file, Why: "it now points elsewhere than to " + c.From + ": see 'keepfs lost'"})
			}
			continue
		}
		want[key] = c.From
	}
	r.addHeld(want, h.before)
	maps.DeleteFunc(want, func(_, value string) bool { return value == "" })
	oldHead := h.before.values[head]
	changedHead := slices.ContainsFunc(h.changes, func(c EventRefChange) bool { return c.Name == head })
	if changedHead && checkedOut(want) == "" && want[strings.TrimPrefix(oldHead, symbolic)] != "" {
		want[head] = oldHead // git init has left it at a branch that does not exist
	}
	if want[head] != oldHead && checkedOut(want) == "" && checkedOut(h.today.values) != "" {
		inTheWay(strings.TrimPrefix(want[head], symbolic), "it has been checked out since")
	}
	if len(h.before.unread) > 0 {
		g.problems = append(g.problems, Problem{Path: join(r.dir, "refs"), Why: "some of git's files of that time are no longer kept, so some branches may not be back"})
	}
	return want
}

// addHeld adds to want the refs from before that r's versions hold, even if a later event took them:
// those that are missing, and one whose own file was named.
func (r *repository) addHeld(want map[string]string, before *refs) {
	if r.only != nil {
		return
	}
	held := map[string]request{}
	for version, asked := range r.versions {
		held[version.path] = asked
	}
	for _, c := range before.changesTo(&refs{}, r.dir) {
		for i, file := range c.Files() {
			if asked, found := held[file]; found && (want[c.key()] == "" || i == 0 && asked.replace) {
				want[c.key()] = c.From
			}
		}
	}
}

// asks reports whether the ref from before c is among those that r is to bring back, and how.
func (r *repository) asks(c EventRefChange) (request, bool) {
	if c.Today = ""; r.only != nil || c.From == "" {
		return request{replace: r.stands}, r.only[c]
	}
	for i, file := range c.Files() {
		// A file of many refs is asked for because of those that went, not of those that moved on.
		if asked, found := r.versions[change{c.Event, file}]; found && (i == 0 || c.To == "" || asked.deleted) {
			return asked, true
		}
	}
	return request{}, false
}

// keepRefFiles makes g leave r's ref files as they are today, so that what later work has done to
// them is of no concern. A log holds no ref, so it may come back where it is missing or was named.
func (g *Goal) keepRefFiles(r *repository, h *refHistory, today *tree) {
	files, logs := refFiles(r.dir), join(r.dir, "logs")
	if len(h.changes) == 0 && !slices.ContainsFunc(h.files, func(file string) bool { return !journal.Under(file, logs) }) {
		return
	}
	named, back := r.named(), map[string]*node{}
	if dir := g.tree.get(logs); dir != nil {
		dir.eachVersion(logs, func(file string, n *node) {
			if free := today.get(file) == nil && today.obstacle(file) == ""; file != join(r.dir, stashLog) && (free || named[file]) {
				back[file] = n
			}
		})
	}
	for _, file := range files.Paths {
		g.keep(file, today)
	}
	for file, n := range back {
		g.tree.put(file, n)
	}
	g.conflicts = slices.DeleteFunc(g.conflicts, func(c conflict) bool { return files.Covers(c.Path) && c.Why != changedUnseen })
	g.problems = slices.DeleteFunc(g.problems, func(p Problem) bool { return files.Covers(p.Path) && p.Entry != 0 })
}

// named returns the files that were asked for by name, in place of today's.
func (r *repository) named() map[string]bool {
	named := map[string]bool{}
	for version, asked := range r.versions {
		named[version.path] = asked.replace && r.only == nil
	}
	return named
}

// keep makes g leave file as it is today.
func (g *Goal) keep(file string, today *tree) {
	g.tree.take(file)
	if now := today.get(file); now != nil {
		g.tree.put(file, nodeOf(now.origin))
	}
}

// settleIndex keeps the index with the commit that is checked out. Under a later commit, an old
// index would stage the reversal of that commit.
func (g *Goal) settleIndex(r *repository, h *refHistory, want map[string]string, today *tree) {
	index := join(r.dir, "index")
	switch commit, old := checkedOut(want), h.past.get(index); {
	case commit != checkedOut(h.before.values):
		named := r.named()
		for _, file := range r.state {
			if missingIndex := file == index && today.get(file) == nil; !missingIndex && !named[file] {
				g.keep(file, today)
				g.problems = slices.DeleteFunc(g.problems, func(p Problem) bool { return p.Path == file })
			}
		}
	case commit != checkedOut(h.today.values) && !r.undoesAll() && old != nil && old.missing == "":
		g.recall(index, old)
	}
}

// recallRefFiles gives g the ref files as they were before the events of h.
func (g *Goal) recallRefFiles(h *refHistory) {
	for _, file := range h.files {
		switch old := h.past.get(file); {
		case old == nil:
			g.tree.take(file)
			g.surplus = append(g.surplus, file)
		case old.missing == "" && !old.IsDir():
			g.recall(file, old)
		}
	}
}

// recallLog brings back the log that was deleted with the branch which c makes again.
func (g *Goal) recallLog(c RefChange, past *tree) {
	log := join(c.Repository, "logs/"+c.Name)
	free := c.From == "" && c.Name != Stash && g.tree.get(log) == nil && g.tree.obstacle(log) == ""
	if old := past.get(log); free && old != nil && old.IsRegular() && old.missing == "" {
		g.recall(log, old)
	}
}

// planRefs adds the steps that git takes. They come last, when the objects are back.
func (plan *Plan) planRefs() {
	const refFile = 0o100644
	for _, dir := range slices.Sorted(maps.Keys(plan.goal.repositories)) {
		for _, c := range plan.goal.repositories[dir].byName {
			step := Step{Action: SetRef, Path: join(dir, c.Name), Ref: &c, Meta: journal.Meta{Mode: refFile}}
			plan.Steps, plan.touched[step.Path] = append(plan.Steps, step), true
		}
	}
}

// refsToday reads the refs of each repository whose branches the plan may move.
func (plan *Plan) refsToday() map[string]*refs {
	found, classes := map[string]*refs{}, plan.goal.project.classes()
	for _, path := range plan.mayBeRefs {
		if git := classes.Git(path); git.Part == class.Ref && found[git.Dir] == nil {
			found[git.Dir] = plan.goal.project.refsToday(git.Dir)
		}
	}
	return found
}

// movedSince returns the branches, tags and stashes that are no longer as in before, from refsToday.
func (plan *Plan) movedSince(before map[string]*refs) (moved []RefChange) {
	after := plan.refsToday()
	for _, dir := range slices.Sorted(maps.Keys(after)) {
		moved = append(moved, cmp.Or(before[dir], &refs{}).changesTo(after[dir], dir)...)
	}
	return slices.DeleteFunc(moved, func(c RefChange) bool { return !c.Users() })
}
