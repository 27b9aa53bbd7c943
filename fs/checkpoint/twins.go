package checkpoint

import (
	"time"

	"github.com/keepfs/keepfs/journal"
)

// findTwins tells the private copy where the bytes of files may be stored already: in its own slots,
// and in those of other projects, such as the other work trees of a repository.
func (c *copier) findTwins(files []*node) {
	const worthAsking, longest = 1 << 20, time.Second
	sizes, bytes := map[int64]bool{}, int64(0)
	for _, n := range files {
		sizes[n.size] = true
	}
	offer := func(neighbour *journal.Neighbour, n *node) {
		switch {
		case n.slot == 0 || n.isLink() || n.sum == journal.Sum{} || !sizes[n.size]:
		case n.size < journal.Large:
			c.private.Offer(neighbour, n.slot, n.sum)
		case neighbour != nil:
			c.private.BorrowFrom(neighbour)
		}
	}
	for n := range c.tree.all {
		offer(nil, n)
	}
	c.earlier = map[*node]*node{}
	for _, ch := range c.changes {
		if ch.was != nil && ch.was.slot != 0 {
			offer(nil, ch.was)
			if ch.is != nil && ch.was.size >= journal.Large && !ch.was.isLink() {
				c.earlier[ch.is] = ch.was
			}
		}
	}
	for _, n := range files {
		if c.earlier[n] == nil {
			bytes += max(n.cost(), 4096)
		}
	}
	if bytes < worthAsking {
		return
	}
	end := time.Now().Add(longest)
	if !c.Deadline.IsZero() {
		end = time.Now().Add(min(longest, time.Until(c.Deadline)/4))
	}
	for _, neighbour := range c.private.Neighbours() {
		if isPast(end) {
			return
		}
		if m, err := readManifestAt(neighbour.Manifest()); err == nil {
			for n := range m.root.all {
				offer(neighbour, n)
			}
		}
	}
}

func readManifestAt(at journal.Location) (*manifest, error) {
	file, err := at.Open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readManifest(file)
}
