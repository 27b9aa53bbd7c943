//go:build linux

package browse

import (
	"github.com/keepfs/keepfs/journal"
)

// changes has, for each path of one event, the entry that tells what the event did to it: the
// one that holds the version from before the event, if there is one.
type changes map[string]*journal.Entry

// add takes in the event's next entries. Files that came and went count only with transient.
func (c changes) add(entries []journal.Entry, transient bool) {
	for i := range entries {
		e := &entries[i]
		path := e.Path
		if e.DropsBackup() { // an editor's save: the user knows the file by its own name
			delete(c, path)
			path = e.Home()
		}
		if made := c[e.From]; e.Op == journal.Rename && made != nil && !made.Destroys() {
			delete(c, e.From)
		}
		switch first := c[path]; {
		case first != nil && first.Destroys():
		case e.Has(journal.Fresh) && e.Destroys() && !transient:
			if e.Deletes() {
				delete(c, path)
			}
		case first == nil || e.Destroys():
			c[path] = e
		}
	}
}
