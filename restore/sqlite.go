//go:build linux

package restore

import (
	"path"
	"strings"

	"github.com/keepfs/keepfs/journal"
)

// SQLite applies the journal beside a database to whatever file has the database's name, so the
// two must be of one instant.

// followsDatabase reports whether name in dir, at file, is a journal that a rewind has to take
// back with its database, even if it is newer or was not asked for.
func (p *planner) followsDatabase(dir *node, name, file string) bool {
	for _, suffix := range []string{"-wal", "-shm", "-journal"} {
		if database, ok := strings.CutSuffix(name, suffix); ok && p.rewind && p.scope.Covers(strings.TrimSuffix(file, suffix)) {
			n := p.tree.child(dir, database)
			return n != nil && n.IsRegular() && n.missing == ""
		}
	}
	return false
}

// warnOfJournals names the journals that stay beside a replaced file. Only the user can know
// which version they belong to.
func (p *planner) warnOfJournals() {
	today := newTree(p.disk)
	for _, step := range p.Steps {
		if !step.Replace || p.rewind || journal.Rebuildable(step.Path) {
			continue
		}
		for _, file := range []string{step.Path + "-wal", step.Path + "-journal"} {
			if n := today.get(file); n != nil && n.Size > 0 && !p.touched[file] {
				p.Problems = append(p.Problems, Problem{Path: file, Why: "SQLite would apply it to the restored " + path.Base(step.Path) +
					", and could ruin that: move it away first, or use 'keepfs restore --at T', which takes both back"})
			}
		}
	}
}
