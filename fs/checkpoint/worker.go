package checkpoint

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path"
	"slices"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

const (
	// tries is how often a file is copied that is being written meanwhile.
	tries = 3
	// worthLinking is the size from which a file that is over the budget is linked. Links trouble
	// some programs, so small files get none.
	worthLinking = 16 << 20
	// worthTrying is how many new bytes show that a file which would not fit whole is not going to fit.
	worthTrying = 8 << 20
)

// worker copies files, and keeps the folder of the last one open.
type worker struct {
	*copier
	folder   string
	at       journal.Location
	classes  class.Tree
	compared *node   // its copy has been found to equal its file
	alone    bool    // the file in hand belongs with no other
	busy     bool    // it has been written during a try
	uncut    []*node // whose copies are plain for that reason
}

func (w *worker) leave() {
	if w.folder != "" {
		w.at.Close()
		w.folder = ""
	}
}

func (w *worker) locate(n *node) (journal.Location, error) {
	if folder := path.Dir(n.path); folder != w.folder {
		w.leave()
		at, err := journal.Locate(w.archive.Root(), n.path)
		if err != nil {
			return at, err
		}
		w.at, w.folder = at, folder
	}
	return journal.Location{Dir: w.at.Dir, Name: n.name()}, nil
}

func (w *worker) look(n *node) (journal.Location, journal.Info, error) {
	at, err := w.locate(n)
	if err != nil {
		return at, journal.Info{}, err
	}
	info, err := infoOf(at)
	return at, info, err
}

// take copies those of files that have no copy, again and again until none of files has changed meanwhile.
func (w *worker) take(files []*node) {
	wanted := files
	if w.alone = len(files) == 1; !w.alone {
		wanted = slices.DeleteFunc(slices.Clone(files), func(n *node) bool { return n.slot != 0 && !w.wantsCopy(n) })
	}
	var bytes int64
	for _, n := range wanted {
		if bytes += n.cost(); n.state == linked {
			defer w.relink(n, n.held)
			n.held, n.state = held{}, pending
		}
	}
	w.busy, w.uncut = false, nil
	defer w.cut()
	for try := 1; !w.try(files, wanted); try++ {
		w.busy = true
		last := w.tearOutdated(files, wanted) || try == tries || !journal.InTime(bytes, w.Deadline)
		for _, n := range wanted {
			switch {
			case n.state != copied:
			case last:
				n.state, n.racy = torn, true
			default:
				w.discard(n)
			}
		}
		if last {
			return
		}
	}
}

// cut turns the plain copies of busy files into pieces. One for which there is no time stays whole.
func (w *worker) cut() {
	for _, n := range w.uncut {
		slot := w.nextSlot.Add(1)
		if made, err := w.private.Cut(n.slot, slot, w.Deadline); err == nil {
			w.budget.Add(n.takes - made.Takes)
			n.held = held{slot, made.Takes, made.Sum}
		}
	}
}

// relink gives n back the link that it had, unless it has something else by now.
func (w *worker) relink(n *node, link held) {
	if n.slot == 0 && n.state != vanished {
		w.unfinished.CompareAndSwap(false, n.state == pending)
		n.held, n.state = link, linked
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.spent = append(w.spent, link.slot)
}

// try copies wanted, and reports whether files are then all of one instant.
func (w *worker) try(files, wanted []*node) bool {
	logged := len(files) > 1 && isLog(files[1])
	if logged {
		defer w.holdStill(files[0]).Close()
	}
	for _, n := range wanted {
		before := n.state
		n.state = w.copy(n)
		if n.state != before {
			w.changed.Store(true)
		}
	}
	return !slices.ContainsFunc(files, func(n *node) bool {
		return w.outdated(n) && (!logged || n != files[1] || !slices.Contains(wanted, n) || !w.onlyGrew(n))
	})
}

// outdated reports whether n's file has been written since its copy was begun, other than at its end.
func (w *worker) outdated(n *node) bool {
	if n.state != copied && n.state != pending || n.state == pending && (w.asListed || !w.Deadline.IsZero()) {
		return false
	}
	at, info, err := w.look(n)
	if err != nil || n.matches(&info) {
		return false
	}
	return n.state == pending || !w.hasGrown(n, &info) || w.compared != n && !w.stillBegins(at, n)
}

// hasGrown reports whether n's file, which info describes, may only have been appended to.
func (w *worker) hasGrown(n *node, info *journal.Info) bool {
	return w.alone && info.Inode == n.inode && info.Mode == n.mode && info.Size > n.size && !w.isDatabase(n)
}

// stillBegins reports whether the file at at begins with n's copy, which then is of one instant.
func (w *worker) stillBegins(at journal.Location, n *node) bool {
	file, err := at.Open()
	if err != nil {
		return false
	}
	defer file.Close()
	same, _ := startsWithCopy(w.private, file, n, w.Deadline)
	return same
}

func (w *worker) discard(n *node) {
	w.compared, w.uncut = nil, slices.DeleteFunc(w.uncut, func(other *node) bool { return other == n })
	w.private.Discard(n.slot)
	w.budget.Add(n.takes)
	n.held, n.state = held{}, pending
}

// copy fills a slot for n if it can, and returns n's new state.
func (w *worker) copy(n *node) state {
	if n.slot != 0 || n.state == vanished {
		return n.state
	}
	at, info, err := w.look(n)
	changed := err == nil && !n.matches(&info)
	// A log that never stands still would never be copied. But nothing shows that it has only grown.
	grown := changed && w.asListed && n.size >= journal.Large && w.hasGrown(n, &info)
	switch gone := isGone(err) || err == nil && !info.IsRegular(); {
	case info.InCloud:
		return inCloud
	case grown:
	case w.asListed && (err != nil || changed):
		return n.state
	case gone && n.fresh:
		return vanished
	case gone, changed && !n.fresh: // for the next checkpoint to record
		return n.state
	case err != nil:
		return unreadable
	default:
		n.setInfo(&info)
	}
	if w.isGitObject(n) && w.link(n, at) {
		return object
	}
	file, err := at.Open()
	if err != nil {
		return unreadable
	}
	defer file.Close()
	result := w.copyFrom(n, at, file, w.shorterCopy(n))
	if grown && result == copied {
		return torn
	}
	return result
}

// isGitObject is node.isGitObject, but also knows a git folder that is not called .git, or that is
// the project itself, as the one that work trees share is.
func (w *worker) isGitObject(n *node) bool {
	if w.classes.Has == nil {
		w.classes.Has = func(path string) bool { return w.tree.find(path).path == path }
	}
	return n.mode&0o222 == 0 && w.classes.Git(n.path).Part == class.Object
}

// limitFor returns how many bytes n's copy may add to the disk.
func (w *worker) limitFor(n *node) int64 {
	if !w.tight && n.size < journal.Large {
		return math.MaxInt64
	}
	room := w.archive.Room(n.size)
	mayBeCheap := w.earlier[n] != nil || w.asListed && n.state != noRoom
	if n.cost() > room && !mayBeCheap {
		return min(room, worthTrying)
	}
	return room
}

// shorterCopy returns the slot of n's earlier list if its file may only have been appended to, or else 0.
func (w *worker) shorterCopy(n *node) uint64 {
	was := w.earlier[n]
	if was == nil || !w.hasGrown(was, &journal.Info{Meta: n.meta()}) || !w.private.InPieces(was.slot) {
		return 0
	}
	return was.slot
}

// copyFrom copies file, going on from the slot shorter unless that is 0.
func (w *worker) copyFrom(n *node, at journal.Location, file *os.File, shorter uint64) state {
	overBudget := n.cost() > min(w.MaxCopy, w.budget.Load())
	later := !w.asListed && shorter == 0 && !journal.InTime(n.cost(), w.Deadline)
	n.noteRead()
	original := journal.Original{Path: n.path, File: file, Size: n.size, Stored: n.stored, Limit: journal.CloneOnly, Deadline: w.Deadline}
	if !overBudget && !later {
		original.Limit = w.limitFor(n)
	}
	if n.size >= journal.Large {
		original.Inode, original.Stamp = n.inode, fmt.Sprintf("%x.%t", n.ctime, n.racy)
		original.MayGrow, original.Shorter, original.Busy = w.alone && !w.isDatabase(n), shorter, w.busy && shorter == 0
	}
	err := w.begin()
	if err == nil {
		slot := w.nextSlot.Add(1)
		var made journal.Copied
		if made, err = w.private.Add(slot, &original); err == nil {
			n.held = held{slot, made.Takes, made.Sum}
			w.budget.Add(-made.Takes)
			if made.Uncut {
				w.uncut = append(w.uncut, n)
			}
			if made.Joined {
				return w.checkJoined(n, at, file)
			}
			return copied
		}
	}
	n.racy = false
	refused := errors.Is(err, journal.ErrTooLarge)
	switch {
	case errors.Is(err, journal.ErrOutOfTime), refused && later && !overBudget:
		return pending
	case !refused && !journal.NoRoom(err):
		if info, err := at.Info(); err == nil && !n.matches(&info) { // it has shrunk
			return pending
		}
		return unreadable
	// Never for want of room on the disk: deleting a linked file frees nothing.
	case overBudget && n.cost() >= min(w.MaxCopy, worthLinking) && w.link(n, at):
		n.sum = w.private.SumOf(n.slot, n.size, w.Deadline)
		return linked
	case n.cost() > w.MaxCopy:
		return tooLarge
	}
	return noRoom
}

// checkJoined returns the state of n, whose copy was begun when its file was shorter. If that has not
// only grown, or a piece is damaged, it is copied afresh.
func (w *worker) checkJoined(n *node, at journal.Location, file *os.File) state {
	right, err := false, journal.ErrOutOfTime
	if journal.InTime(n.cost(), w.Deadline) {
		right, err = startsWithCopy(w.private, file, n, w.Deadline)
	}
	if right {
		right, err = w.private.Sound(n.slot, w.Deadline)
	}
	switch {
	case err != nil:
		n.racy = true
		return torn
	case right:
		w.compared = n
		return copied
	}
	w.discard(n)
	return w.copyFrom(n, at, file, 0)
}

func (w *worker) link(n *node, at journal.Location) bool {
	slot := w.nextSlot.Add(1)
	if w.begin() != nil || w.private.Link(slot, at) != nil {
		return false
	}
	n.held, n.racy = held{slot: slot}, false
	// The link has changed the file's ctime.
	if info, err := w.private.Info(slot); err == nil && info.Inode == n.inode && info.Mode == n.mode {
		n.ctime = info.Ctime.UnixNano()
	}
	return true
}
