package browse

import (
	"github.com/keepfs/keepfs/journal"
)

// changes has, for each path of one event, the entry that tells what the event did to it: the
// one that holds the version from before the event, if there is one. Its Op is the net effect:
// git, for one, replaces a file by deleting it and making another.
type changes map[string]*journal.Entry

// add takes in the event's next entries. Files that came and went count only with transient.
func (c changes) add(entries []journal.Entry, transient bool) {
	for i := range entries {
		e := &entries[i]
		if e.DropsBackup() { // an editor's save: the user knows the file by its own name
			delete(c, e.Path)
			e.Op, e.Path, e.From = journal.Replace, e.From, ""
		}
		path := e.Path
		if made := c[e.From]; e.Op == journal.Rename && made != nil && !made.Destroys() {
			delete(c, e.From)
		}
		switch first := c[path]; {
		case first != nil && first.Destroys():
			if e.Op == journal.Unlink && !first.IsDir() {
				first.Op = journal.Unlink
			} else if first.Op == journal.Unlink && !e.IsDir() {
				first.Op = journal.Replace
			}
		case e.Has(journal.Fresh) && e.Destroys() && !transient:
			if e.Deletes() {
				delete(c, path)
			}
		case first == nil || e.Destroys():
			c[path] = e
		}
	}
}
