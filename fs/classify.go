//go:build linux

package fs

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// freshFor is how long a file counts as new to the event that made it.
const freshFor = time.Minute

// errNameless means that a node has no name in the project, so that there is nothing to record.
var errNameless = errors.New("the file has no name")

// justMade reports whether who's event made n under a minute ago.
func (o *overlay) justMade(n *node, who actor) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return n.justMadeBy(who)
}

// fresh reports whether n was just made, and holds nothing older.
func (o *overlay) fresh(n *node, who actor) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return n.justMadeBy(who) && !n.movedIn
}

// justMadeBy is justMade for a caller that holds o.mu.
func (n *node) justMadeBy(who actor) bool {
	return n != nil && n.born == who.event && time.Since(n.bornAt) < freshFor
}

// noteMoveIn marks n if this mtime shows that it came from elsewhere. The mount is another device,
// so a move into it is a copy, after which the original is deleted.
func (o *overlay) noteMoveIn(n *node, mtime time.Time) {
	o.mu.Lock()
	defer o.mu.Unlock()
	n.movedIn = n.movedIn || mtime.Before(n.bornAt)
}

// cameFromElsewhere reports whether the file at path is older than its inode.
func (o *overlay) cameFromElsewhere(path string) bool {
	var st unix.Statx_t
	err := unix.Statx(o.bare, path, unix.AT_SYMLINK_NOFOLLOW, unix.STATX_BTIME|unix.STATX_MTIME, &st)
	return err == nil && st.Mask&unix.STATX_BTIME != 0 &&
		time.Unix(st.Mtime.Sec, int64(st.Mtime.Nsec)).Before(time.Unix(st.Btime.Sec, int64(st.Btime.Nsec)))
}

// classify gives e, which is about n (nil if unknown) at l, its paths and flags. The caller holds o.paths.
func (o *overlay) classify(e *journal.Entry, who actor, l link, n *node) error {
	if o.stopped.Load() {
		return unix.EROFS
	}
	o.mu.Lock()
	var ok bool
	e.Path, ok = o.pathOf(l)
	if e.Op != journal.Rename && e.Op != journal.Create {
		e.From = o.homeOf(who, l, n)
	}
	o.mu.Unlock()
	if !ok {
		return unix.ESTALE
	}
	if e.Op == journal.Create {
		return nil
	}
	justMade := o.justMade(n, who)
	if justMade && (e.Op == journal.Rename || o.fresh(n, who)) {
		e.Flags |= journal.Fresh
	}
	if justMade && e.Op != journal.Rename || e.From == e.Path {
		e.From = ""
	}
	// Whichever name a write is recorded under, it changes the file under all of them.
	if (e.Op == journal.Write || e.Op == journal.Truncate) && e.Links > 1 {
		return nil
	}
	// What was moved somewhere worthless a moment ago is not worthless.
	holds := func(of func(string) bool) bool { return of(e.Path) && (e.From == "" || of(e.From)) }
	if e.Destroys() && who.group.Recovery == nil && holds(func(path string) bool { return o.excluded(path, e.IsDir()) }) {
		e.Flags |= journal.Excluded
	}
	if e.Has(journal.Fresh) {
		return nil
	}
	var generated, swap, gitsOwn, inGit bool
	o.trees.ask(who.event, o.bare, func(tree *class.Tree) {
		generated = holds(func(path string) bool { return tree.Generated(path, e.IsDir()) != "" })
		inGit = holds(func(path string) bool { return tree.Git(path).Part != class.None })
		swap = !inGit && !e.IsDir() && holds(tree.Noise)
		// Editors refresh the index with git libraries of their own.
		gitsOwn = inGit && holds(func(path string) bool {
			place := tree.Git(path)
			return place.Part == class.Lock || e.Op == journal.Replace && place.Name == "index"
		})
	})
	switch {
	case generated:
		e.Flags |= journal.Cache
	case gitsOwn, inGit && o.Callers.Role(who.tid) == TidyingGit, swap && !o.cameFromElsewhere(e.Path), o.placeholder(e, who, n):
		e.Flags |= journal.Housekeeping
	}
	return nil
}

// trees holds what each event has learnt of the project's folders, since rm -r deletes a cache's
// marker along the way.
type trees struct {
	mu      sync.Mutex
	byEvent map[*event]*class.Tree
}

func (all *trees) ask(e *event, root int, use func(*class.Tree)) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byEvent[e] == nil {
		maps.DeleteFunc(all.byEvent, func(other *event, _ *class.Tree) bool { return other.ended() })
		all.byEvent[e] = &class.Tree{Has: func(path string) bool {
			return unix.Fstatat(root, path, new(unix.Stat_t), unix.AT_SYMLINK_NOFOLLOW) == nil
		}}
	}
	use(all.byEvent[e])
}

// record classifies e and hands it to commit with its event's number. The caller holds o.paths.
func (o *overlay) record(e *journal.Entry, who actor, l link, n *node, commit func(*journal.Entry) error) error {
	if err := o.classify(e, who, l, n); err != nil {
		return err
	}
	if err := o.events.number(who, e); err != nil {
		return err
	}
	if e.Has(journal.Cache) && who.headOf(e.Path).FileTool {
		e.Flags = e.Flags&^journal.Cache | journal.Work
	}
	return commit(e)
}

// recordAbout is record for a change to n itself, under its latest name.
func (o *overlay) recordAbout(n *node, who actor, e *journal.Entry, commit func(*journal.Entry) error) error {
	o.paths.RLock()
	defer o.paths.RUnlock()
	l, ok := o.nameOf(n, e.Links)
	if !ok {
		return errNameless
	}
	return o.record(e, who, l, n, commit)
}

// nameOf returns the name under which to record a change to n, which has so many links on disk.
func (o *overlay) nameOf(n *node, links uint64) (link, bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if links == 0 || n.archived {
		return link{}, false
	}
	if n == o.root {
		return link{n, "."}, true
	}
	var name link
	for _, l := range n.links {
		if path, ok := o.pathOf(l); ok && !class.Generated(path) && !o.excluded(path, n.kind == unix.S_IFDIR) {
			return l, true
		} else if ok {
			name = l
		}
	}
	if name.parent != nil {
		return name, true
	}
	// Its other names are unknown, but what they hold must still be kept.
	if n.past != nil && n.past.lastPath != "" {
		return link{o.root, n.past.lastPath}, true
	}
	return link{o.root, journal.OrphanFolder + "/unnamed"}, true
}

// homeOf returns where n at l was before who's event moved it or a folder above it, or "".
// The caller holds o.mu.
func (o *overlay) homeOf(who actor, l link, n *node) string {
	if n != nil && n.past != nil && n.past.event == who.event && n.past.home != "" {
		return n.past.home
	}
	if len(l.parent.links) == 0 {
		return ""
	}
	if home := o.homeOf(who, l.parent.links[0], l.parent); home != "" {
		return home + "/" + l.name
	}
	return ""
}

func (o *overlay) excluded(path string, isDir bool) bool {
	if isDir {
		path += "/"
	}
	return slices.ContainsFunc(o.Exclude, func(pattern string) bool { return journal.Matches(pattern, path) })
}

// placeholder reports whether e removes an empty file or folder that an agent's sandbox made to
// mount something on. Claude Code and Codex do that around every command.
func (o *overlay) placeholder(e *journal.Entry, who actor, n *node) bool {
	o.mu.Lock()
	unwritten := n != nil && n.born != nil
	o.mu.Unlock()
	return unwritten && e.Deletes() && e.Size == 0 && o.Callers.Role(who.tid) == Host
}
