package checkpoint

import (
	"cmp"
	"errors"
	"math"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

const (
	// tries is how often a file is copied that is being written meanwhile.
	tries = 3
	// slowDisk is the bytes a second by which a copy is judged to fit before a deadline.
	slowDisk = 100 << 20
	// worthLinking is the size from which a file without room for its copy is linked. Links trouble
	// some programs, so small files get none.
	worthLinking = 16 << 20
)

// copier fills slots for the files that have none.
type copier struct {
	*Options
	root    int
	private *journal.PrivateCopy
	tree    *node
	// asListed leaves alone a file that has changed since the tree was made.
	asListed bool

	nextSlot atomic.Uint64
	room     atomic.Int64
	noClones atomic.Bool
	changed  atomic.Bool

	mu     sync.Mutex // guards the rest, and calls of Progress
	done   int
	failed error
}

// run copies what it can, and reports whether that has changed m.
func (c *copier) run(m *manifest) (changed bool, err error) {
	var files []*node
	var bytes int64
	for n := range m.root.all {
		if n.isRegular() && n.slot == 0 && !n.leftOut() && (n.state != tooLarge || n.cost() <= c.MaxCopy) {
			files, bytes = append(files, n), bytes+n.cost()
		}
	}
	if len(files) == 0 {
		return false, nil
	}
	m.count()
	room := c.private.Room()
	if c.Room != nil {
		room = min(room, c.Room()-m.bytes)
	}
	c.tree = m.root
	c.room.Store(room)
	c.nextSlot.Store(m.nextSlot)
	files = slices.DeleteFunc(files, func(n *node) bool { return n.state == noRoom && n.cost() > room })
	const many, large = 500, 32 << 20
	if bytes > room || !c.Deadline.IsZero() && (len(files) > many || bytes > large) {
		c.putInOrder(files)
	}
	workers := min(runtime.GOMAXPROCS(0), 4)
	if bytes > room { // or a later file could hold the room that an earlier one needs
		workers = 1
	}
	c.copyAll(files, workers)
	m.nextSlot = c.nextSlot.Load()
	return c.changed.Load(), c.failed
}

// putInOrder puts first what git lacks, then git's own files, and within each the smallest.
func (c *copier) putInOrder(files []*node) {
	var committed map[string]bool
	if c.Committed != nil {
		committed = c.Committed()
	}
	var ranks [3][]*node
	for _, n := range files {
		rank := 0
		if committed[n.path] {
			rank = 2
		} else if new(class.Tree).Git(n.path).Part != class.None {
			rank = 1
		}
		ranks[rank] = append(ranks[rank], n)
	}
	files = files[:0]
	for _, rank := range ranks {
		slices.SortStableFunc(rank, func(a, b *node) int { return cmp.Compare(a.size, b.size) })
		files = append(files, rank...)
	}
}

// jobs groups files. A SQLite database is of use only with the journal of the same instant.
func (c *copier) jobs(files []*node) (jobs [][]*node) {
	grouped := map[*node]bool{}
	families := map[*node][]*node{}
	for _, n := range files {
		if family := c.familyOf(n); len(family) > 1 {
			families[n] = family
		}
	}
	for i, n := range files {
		switch family := families[n]; {
		case grouped[n]:
		case family == nil:
			jobs = append(jobs, files[i:i+1])
		default:
			jobs = append(jobs, family)
			for _, member := range family {
				grouped[member] = true
			}
		}
	}
	return jobs
}

// familyOf returns the database that n may be or belong to, and then its journals.
func (c *copier) familyOf(n *node) (family []*node) {
	folder := c.tree.find(path.Dir(n.path))
	database := strings.TrimSuffix(strings.TrimSuffix(n.name(), "-wal"), "-journal")
	for _, suffix := range [...]string{"", "-wal", "-journal"} {
		if member := folder.child(database + suffix); member != nil && member.isRegular() && !member.leftOut() {
			family = append(family, member)
		}
	}
	if !slices.Contains(family, n) || family[0].name() != database || strings.HasSuffix(database, "-wal") || strings.HasSuffix(database, "-journal") {
		return nil
	}
	return family
}

func (c *copier) copyAll(files []*node, atOnce int) {
	jobs := c.jobs(files)
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(atOnce, len(jobs)) {
		workers.Go(func() {
			w := worker{copier: c}
			defer w.leave()
			for i := next.Add(1) - 1; i < int64(len(jobs)); i = next.Add(1) - 1 {
				if !c.Deadline.IsZero() && time.Now().After(c.Deadline) {
					return
				}
				w.take(jobs[i])
				c.report(len(jobs))
			}
		})
	}
	workers.Wait()
}

func (c *copier) report(total int) {
	if c.Progress != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.done++
		c.Progress(c.done, total)
	}
}

// begin readies the private copy. That waits for the first file that can be read, so that a
// checkpoint which finds the same unreadable ones again writes nothing.
func (c *copier) begin() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.failed == nil {
		c.failed = c.private.Begin()
	}
	return c.failed
}

// worker copies files, and keeps the folder of the last one open.
type worker struct {
	*copier
	folder string
	at     journal.Location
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
		at, err := journal.Locate(w.root, n.path)
		if err != nil {
			return at, err
		}
		w.at, w.folder = at, folder
	}
	return journal.Location{Dir: w.at.Dir, Name: n.name()}, nil
}

// take copies those of files that have no slot, again and again until none of files has changed meanwhile.
func (w *worker) take(files []*node) {
	wanted := files
	if len(files) > 1 {
		wanted = slices.DeleteFunc(slices.Clone(files), func(n *node) bool { return n.slot != 0 })
	}
	for try := 1; ; try++ {
		if w.try(files, wanted) {
			return
		}
		for _, n := range wanted {
			switch {
			case n.state != copied:
			case try < tries:
				w.discard(n)
			default:
				n.state, n.racy = torn, true
			}
		}
		if try == tries {
			return
		}
	}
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

// outdated reports whether n's file has been written since its copy was begun.
func (w *worker) outdated(n *node) bool {
	if n.state != copied && n.state != pending || n.state == pending && (w.asListed || !w.Deadline.IsZero()) {
		return false
	}
	at, err := w.locate(n)
	if err != nil {
		return false
	}
	info, err := at.Info()
	return err == nil && !n.matches(&info)
}

func (w *worker) discard(n *node) {
	_ = w.private.Slot(n.slot).Remove() // it only takes room
	w.room.Add(n.cost())
	n.slot, n.state = 0, pending
}

// copy fills a slot for n if it can, and returns n's new state.
func (w *worker) copy(n *node) state {
	if n.slot != 0 || n.state == vanished {
		return n.state
	}
	at, err := w.locate(n)
	var info journal.Info
	if err == nil {
		info, err = at.Info()
	}
	switch gone := isGone(err) || err == nil && !info.IsRegular(); {
	case w.asListed && (err != nil || !n.matches(&info)):
		return n.state
	case gone && n.fresh:
		return vanished
	case gone, err == nil && !n.fresh && !n.matches(&info): // for the next checkpoint to record
		return n.state
	case err != nil:
		return unreadable
	}
	n.setInfo(&info)
	if n.isGitObject() && w.link(n, at) {
		return object
	}
	file, err := at.Open()
	if err != nil {
		return unreadable
	}
	defer file.Close()
	return w.copyFrom(n, at, file)
}

func (w *worker) copyFrom(n *node, at journal.Location, file *os.File) state {
	room := w.room.Add(-n.cost()) + n.cost()
	inTime := int64(math.MaxInt64)
	if !w.Deadline.IsZero() && !w.asListed {
		inTime = int64(time.Until(w.Deadline).Seconds()*slowDisk) + 1<<20
	}
	limit := max(min(w.MaxCopy, room, inTime), 0)
	err := w.begin()
	if err == nil && n.cost() > limit && w.noClones.Load() {
		err = journal.ErrTooLarge
	} else if err == nil {
		slot := w.nextSlot.Add(1)
		n.noteRead()
		err = w.private.Add(slot, file, n.size, limit)
		if err == nil {
			n.slot = slot
			return copied
		}
	}
	w.room.Add(n.cost())
	n.racy = false
	over := errors.Is(err, journal.ErrTooLarge)
	if over {
		w.noClones.Store(true)
	}
	switch {
	case over && n.cost() <= min(w.MaxCopy, room):
		return pending
	case !over && !journal.NoRoom(err):
		if info, err := at.Info(); err == nil && !n.matches(&info) { // it has shrunk
			return pending
		}
		return unreadable
	case (n.cost() > w.MaxCopy || n.cost() >= worthLinking) && w.link(n, at):
		return linked
	case n.cost() > w.MaxCopy:
		return tooLarge
	}
	return noRoom
}

func (w *worker) link(n *node, at journal.Location) bool {
	slot := w.nextSlot.Add(1)
	if w.begin() != nil || w.private.Link(slot, at) != nil {
		return false
	}
	n.slot, n.racy = slot, false
	// The link has changed the file's ctime.
	if info, err := w.private.Slot(slot).Info(); err == nil && info.Inode == n.inode && info.Mode == n.mode {
		n.ctime = info.Ctime.UnixNano()
	}
	return true
}
