package restore

import (
	"io"
	"slices"
	"time"

	"github.com/keepfs/keepfs/journal"
)

// Version is a file as it is or was.
type Version struct {
	journal.Meta
	Source journal.Source
	// Missing says why its content is unknown, and Doubt why it may be of another time.
	Missing, Doubt string
	// AsOf is set if it is of another instant than the one asked for.
	AsOf time.Time
	// Rollback and Log are a database's journals of the same instant, if it had any.
	Rollback, Log *Version
}

func (n *node) version() *Version {
	if n == nil || n.IsDir() {
		return nil
	}
	return &Version{Meta: n.Meta, Source: n.source, Missing: n.missing, Doubt: n.doubt, AsOf: n.asOf}
}

// VersionOf returns the file that e destroyed, or nil for a folder.
func VersionOf(e *journal.Entry) *Version { return versionOf(e).version() }

// File returns the file that g has at path, or nil if it has none, or a folder.
func (g *Goal) File(path string) *Version {
	if wanted := g.databases[path]; wanted != nil && wanted.files[0] != nil {
		return wanted.files.version(path)
	}
	return g.tree.get(path).version()
}

// Holes returns what g is known to lack, whichever paths are asked for.
func (g *Goal) Holes() []Problem { return g.problems }

// Has reports whether g has anything in scope.
func (g *Goal) Has(scope journal.Scope) bool { return g.tree.has(scope) }

// Has reports whether today's tree has anything in scope.
func (p *Project) Has(scope journal.Scope) bool { return newTree(newDisk(p)).has(scope) }

func (t *tree) has(scope journal.Scope) bool {
	has := scope.Whole()
	t.walk(scope, func(path string, _ *node) bool {
		has = has || scope.Covers(path)
		return !has
	})
	return has
}

// Read returns source's bytes. It does not check them: see Store.Check.
func (p *Project) Read(source journal.Source) io.Reader {
	return &sourceReader{store: p.Store, source: source}
}

type sourceReader struct {
	store  Store
	source journal.Source
	offset int64
	unread []byte
}

func (r *sourceReader) Read(p []byte) (int, error) {
	if len(r.unread) == 0 {
		if r.offset >= r.source.Size {
			return 0, io.EOF
		}
		var err error
		r.unread, err = r.store.ReadAt(r.source, r.offset, max(len(p), 256<<10))
		if err != nil {
			return 0, err
		} else if len(r.unread) == 0 {
			return 0, io.ErrUnexpectedEOF
		}
		r.offset += int64(len(r.unread))
	}
	n := copy(p, r.unread)
	r.unread = r.unread[n:]
	return n, nil
}

// Change is a file that differs between a goal and today. A nil side means that it has none there.
type Change struct {
	Path      string
	Then, Now *Version
}

// Changes returns the files in scope that differ between g and today, in the order of their paths.
func (g *Goal) Changes(scope journal.Scope) ([]Change, error) {
	var changes []Change
	today := newTree(g.tree.disk)
	var compare func(path string, then, now *node)
	compare = func(path string, then, now *node) {
		if path != "" && !scope.Covers(path) && !leadsInto(scope, path) {
			return
		}
		old, current := then.version(), now.version()
		differ := old != nil || current != nil
		if old != nil && current != nil {
			differ = old.Doubt != "" || old.Mode != current.Mode || !g.tree.disk.same(then, now)
		}
		if differ && scope.Covers(path) && g.databaseAt(path) == nil {
			changes = append(changes, Change{path, old, current})
		}
		if then == nil || !then.IsDir() {
			then = &node{}
		}
		if now == nil || !now.IsDir() {
			now = &node{}
		}
		names := then.touched()
		if then.origin != now.origin {
			names = slices.Concat(g.tree.names(then), today.names(now))
			slices.Sort(names)
		}
		for _, name := range slices.Compact(names) {
			compare(join(path, name), g.tree.child(then, name), today.child(now, name))
		}
	}
	compare("", g.tree.root, today.root)
	for path, wanted := range g.databases {
		if now := stateIn(today, path); !wanted.withheld && coversDatabase(scope, path) && !g.tree.disk.sameDatabase(wanted.files, now) {
			after := slices.IndexFunc(changes, func(c Change) bool { return c.Path > path })
			if after < 0 {
				after = len(changes)
			}
			changes = slices.Insert(changes, after, Change{path, wanted.files.version(path), now.version(path)})
		}
	}
	return changes, g.tree.disk.err
}
