//go:build linux

package fs

import (
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/journal"
)

// freshFor is how long a file is its maker's own, to overwrite without a copy.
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

// noteMoveIn marks n if tid's giving it this mtime ends a move from outside. The mount is another
// device, so mv copies the file and deletes the original.
func (o *overlay) noteMoveIn(n *node, tid uint32, mtime time.Time) {
	if time.Since(mtime) > freshFor && o.Callers.Role(tid) == Mover {
		o.mu.Lock()
		defer o.mu.Unlock()
		n.movedIn = true
	}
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
	if o.fresh(n, who) {
		e.Flags |= journal.Fresh
		if e.Op != journal.Rename {
			e.From = ""
		}
	} else if e.From == e.Path {
		e.From = ""
	}
	// Whichever name a write is recorded under, it changes the file under all of them.
	if (e.Op == journal.Write || e.Op == journal.Truncate) && e.Links > 1 {
		return nil
	}
	// What was moved somewhere worthless a moment ago is not worthless.
	holds := func(of func(string) bool) bool { return of(e.Path) && (e.From == "" || of(e.From)) }
	if e.Destroys() && holds(o.excluded) && who.group.Recovery == nil {
		e.Flags |= journal.Excluded
	}
	switch {
	case e.Has(journal.Fresh):
	case holds(journal.Rebuildable), o.markedAsCache(who, l, n, e.From):
		e.Flags |= journal.Cache
	case !e.IsDir() && holds(journal.SwapFile), holds(func(path string) bool { return o.gitHousekeeping(e, who, path) }),
		o.placeholder(e, who, n):
		e.Flags |= journal.Housekeeping
	}
	return nil
}

// record classifies e and hands it to commit with its event's number. The caller holds o.paths.
func (o *overlay) record(e *journal.Entry, who actor, l link, n *node, commit func(*journal.Entry) error) error {
	if err := o.classify(e, who, l, n); err != nil {
		return err
	}
	if err := o.events.number(who, e); err != nil {
		return err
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
		if path, ok := o.pathOf(l); ok && !journal.Rebuildable(path) && !o.excluded(path) {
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

func (o *overlay) excluded(path string) bool {
	return slices.ContainsFunc(o.Exclude, func(pattern string) bool { return journal.Matches(pattern, path) })
}

// markedAsCache reports whether n at l is, or lies in, a folder with a cache marker that also
// holds the path from, if there is one. An event remembers the answer, since rm -r deletes the
// marker along the way.
func (o *overlay) markedAsCache(who actor, l link, n *node, from string) bool {
	dir := l.parent
	if n != nil && n.kind == unix.S_IFDIR {
		dir = n
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	for ; len(dir.links) > 0; dir = dir.links[0].parent {
		past := dir.pastIn(who.event)
		if past.looked && !past.marked {
			continue
		}
		folder, ok := o.pathOf(dir.links[0])
		if !ok {
			return false
		}
		if !past.looked {
			past.looked = true
			past.marked = slices.ContainsFunc(journal.CacheMarkers(), func(marker string) bool {
				return journal.Location{Dir: o.bare, Name: folder + "/" + marker}.Stat(new(unix.Stat_t)) == nil
			})
		}
		if past.marked && (from == "" || journal.Under(from, folder)) {
			return true
		}
	}
	return false
}

// placeholder reports whether e removes an empty file or folder that an agent's sandbox made to
// mount something on. Claude Code and Codex do that around every command.
func (o *overlay) placeholder(e *journal.Entry, who actor, n *node) bool {
	o.mu.Lock()
	unwritten := n != nil && n.born != nil
	o.mu.Unlock()
	return unwritten && e.Deletes() && e.Size == 0 && o.Callers.Role(who.tid) == Host
}

// gitHousekeeping reports whether e, as a change to file, is git looking after itself.
func (o *overlay) gitHousekeeping(e *journal.Entry, who actor, file string) bool {
	name, ok := journal.InGit(file)
	if !ok {
		return false
	}
	// Editors refresh the index with git libraries of their own.
	if e.Op == journal.Replace && path.Base(name) == "index" || strings.HasSuffix(name, ".lock") {
		return true
	}
	return o.Callers.Role(who.tid) == TidyingGit
}
