package checkpoint

import (
	"cmp"
	"math"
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

// copier fills slots for the files that have none.
type copier struct {
	*Options
	archive *journal.Archive
	private *journal.PrivateCopy
	placed  *journal.Placed
	tree    *node
	changes []change
	// asListed leaves alone a file that has changed since the tree was made.
	asListed bool

	earlier    map[*node]*node // of a large file, with its copy, which probably has most of its pieces
	tight      bool            // there may not be room for all
	nextSlot   atomic.Uint64
	budget     atomic.Int64 // what is left of Options.Room
	changed    atomic.Bool
	parted     atomic.Bool // one of a database's files has been written since the scan found it unchanged
	unfinished atomic.Bool // a linked file is to have a copy, for which there was no time

	mu     sync.Mutex // guards the rest, and calls of Progress
	done   int
	spent  []uint64
	failed error
}

// wantsCopy reports whether n has no copy, and may be given one.
func (c *copier) wantsCopy(n *node) bool {
	if !n.isRegular() || n.leftOut() || n.state == inCloud || n.slot != 0 && n.state != linked {
		return false
	}
	return n.cost() <= c.MaxCopy || n.state != tooLarge && n.state != linked
}

// run copies what it can, and reports whether that has changed m.
func (c *copier) run(m *manifest) (changed bool, err error) {
	var files []*node
	for n := range m.root.all {
		if c.wantsCopy(n) {
			files = append(files, n)
		}
	}
	if len(files) == 0 {
		return false, nil
	}
	m.count()
	budget := int64(math.MaxInt64)
	if c.Room != nil {
		budget = c.Room() - m.bytes
	}
	files = c.mayFit(files, budget)
	room := min(budget, c.archive.Room(journal.Large))
	var bytes int64
	for _, n := range files {
		bytes += n.cost()
	}
	c.tree = m.root
	c.budget.Store(budget)
	c.nextSlot.Store(m.nextSlot)
	const many, large = 500, 32 << 20
	// What a recovery has put back is in the archive anyway, and git would read it all to say what it has.
	mayRunOutOfTime := !c.Deadline.IsZero() && !c.FollowUp && (len(files) > many || bytes > large)
	if bytes > room || mayRunOutOfTime {
		c.putInOrder(files)
	}
	if bytes <= room {
		files = slices.DeleteFunc(files, c.takePlaced)
	}
	c.findTwins(files)
	workers := min(runtime.GOMAXPROCS(0), 4)
	if bytes > room { // or a later file could hold the room that an earlier one needs
		workers, c.tight = 1, true
	}
	c.copyAll(files, workers)
	m.nextSlot = c.nextSlot.Load()
	return c.changed.Load(), c.failed
}

// takePlaced gives n the version from which a recovery has just made its file, if there is one.
func (c *copier) takePlaced(n *node) bool {
	slot, sum := c.placed.Take(n.path, n.identity(), n.ctime)
	if slot != 0 {
		n.held, n.state = held{slot, n.cost(), sum}, copied
		c.budget.Add(-n.takes)
		c.changed.Store(true)
	}
	return slot != 0
}

// mayFit leaves out the files that have not fitted before, and still would not.
func (c *copier) mayFit(files []*node, budget int64) []*node {
	small, large := c.archive.Room(0), c.archive.Room(journal.Large)
	return slices.DeleteFunc(files, func(n *node) bool {
		switch {
		case n.state != noRoom && n.state != linked:
			return false
		case n.size < journal.Large:
			return n.cost() > min(budget, small)
		case n.state == noRoom && c.asListed: // after a prune, there may be room for the pieces that are new
			return n.cost() > budget || large == 0
		}
		return n.cost() > min(budget, large)
	})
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
		if committed[n.path] || n.role == output {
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
				if isPast(c.Deadline) {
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

func isPast(deadline time.Time) bool { return !deadline.IsZero() && time.Now().After(deadline) }
