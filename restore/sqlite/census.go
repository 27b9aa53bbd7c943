package sqlite

import (
	"cmp"
	"io"
	"math"
	"slices"
	"strings"
)

// sample is how many pages of each level of a table are read, unless it seems to have lost rows.
const sample = 32

// Census is a database's tables, with their sizes.
type Census struct {
	trees  *btrees
	tables []*table
}

type table struct {
	name      string
	root      uint32
	rows      int64
	estimated bool
	firstRow  string // how it begins, by which the table is known under another name
}

// TakeCensus counts the rows in a database from Combine. An empty file is a database without tables.
// Its time is bounded by that of file's reads, so make those fail to set a deadline.
func TakeCensus(file *io.SectionReader) (*Census, error) {
	if file.Size() == 0 {
		return &Census{}, nil
	}
	trees, err := openTrees(file)
	if err != nil {
		return nil, err
	}
	c := &Census{trees: trees}
	if err := c.readSchema(); err != nil {
		return nil, err
	}
	for _, t := range c.tables {
		if err := c.count(t, sample); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// readSchema lists the user's tables. Those that SQLite keeps for itself, or for a full-text index,
// grow and shrink as it sees fit.
func (c *Census) readSchema() error {
	const longestNames = 4 << 10
	ownPrefixes := []string{"sqlite_"}
	err := c.trees.walk(1, math.MaxInt, func(p *page, _ float64) error {
		for _, cell := range p.cells {
			record, err := c.trees.record(p, cell, longestNames)
			columns := firstColumns(record, 4) // type, name, its table's name, root page
			if err != nil || columns == nil {
				return cmp.Or(err, ErrUnreadable)
			}
			t := &table{name: c.trees.text(columns[1])}
			for _, b := range columns[3] {
				t.root = t.root<<8 | uint32(b)
			}
			switch virtual := t.root == 0; {
			case c.trees.text(columns[0]) != "table":
			case virtual:
				ownPrefixes = append(ownPrefixes, t.name+"_")
			default:
				c.tables = append(c.tables, t)
			}
		}
		return nil
	})
	c.tables = slices.DeleteFunc(c.tables, func(t *table) bool {
		return slices.ContainsFunc(ownPrefixes, func(prefix string) bool {
			rest, found := strings.CutPrefix(t.name, prefix)
			return found && (prefix == "sqlite_" || slices.Contains(indexTables, rest))
		})
	})
	return err
}

// indexTables end the names of the tables in which a virtual table has its index.
var indexTables = []string{"data", "idx", "docsize", "config", "segments", "segdir", "stat", "node", "parent"}

// count reads at most limit pages of each level of t. If it fails, t is as it was.
func (c *Census) count(t *table, limit int) error {
	const enough = 256 // bytes of a row
	counted, rows := table{name: t.name, root: t.root}, 0.0
	err := c.trees.walk(t.root, limit, func(p *page, weight float64) error {
		rows, counted.estimated = rows+weight*float64(len(p.cells)), weight > 1
		if counted.firstRow != "" || p.kind&leafBit == 0 || len(p.cells) == 0 {
			return nil
		}
		record, err := c.trees.record(p, p.cells[0], enough)
		counted.firstRow = string(record)
		return err
	})
	if counted.rows = int64(rows); err == nil {
		*t = counted
	}
	return err
}

// named returns the table of that name, in any case, or nil.
func (c *Census) named(name string) *table {
	for _, t := range c.tables {
		if strings.EqualFold(t.name, name) {
			return t
		}
	}
	return nil
}

// Loss is a table that was dropped, or lost over a third of its rows.
type Loss struct {
	Table         string
	Before, After int64 // rows
	Dropped       bool
	Estimated     bool // there was no time to count them all

	was table
}

// Losses returns the tables of c that have lost their rows in after, the largest loss first. Rows
// that turn up in a new table have only been moved, as by a migration.
func (c *Census) Losses(after *Census) (losses []Loss) {
	newTables := slices.DeleteFunc(slices.Clone(after.tables), func(t *table) bool { return c.named(t.name) != nil })
	for _, was := range c.tables {
		is := cmp.Or(after.named(was.name), &table{})
		if mayHaveShrunk := 10*is.rows < 9*was.rows; !mayHaveShrunk {
			continue
		}
		c.recount(was)
		after.recount(is)
		if was.survivesIn(is) {
			continue
		}
		if i := slices.IndexFunc(newTables, was.movedTo); i >= 0 {
			newTables = slices.Delete(newTables, i, i+1)
			continue
		}
		losses = append(losses, Loss{was.name, was.rows, is.rows, is.root == 0, was.estimated || is.estimated, *was})
	}
	slices.SortStableFunc(losses, func(a, b Loss) int { return cmp.Compare(b.Before-b.After, a.Before-a.After) })
	return losses
}

func (c *Census) recount(t *table) {
	if t.estimated {
		_ = c.count(t, math.MaxInt) // the estimate stands
	}
}

func (t *table) survivesIn(other *table) bool { return 3*other.rows >= 2*t.rows }

// movedTo reports whether other has t's rows: it begins with the same, or has about as many.
func (t *table) movedTo(other *table) bool {
	asMany := 10*max(other.rows-t.rows, t.rows-other.rows) <= t.rows
	return asMany || t.survivesIn(other) && other.firstRow == t.firstRow
}

// Has reports whether the table of loss has its rows again in c.
func (c *Census) Has(loss Loss) bool {
	t := c.named(loss.Table)
	return t != nil && loss.was.survivesIn(t) && t.firstRow == loss.was.firstRow
}

// Continues reports whether c is the database before at a later time, rather than another one in
// its place: some table still begins with the same row, or there were no rows to lose.
func (c *Census) Continues(before *Census) bool {
	hadRows := false
	for _, was := range before.tables {
		hadRows = hadRows || was.rows > 0
		if was.rows > 0 && slices.ContainsFunc(c.tables, func(t *table) bool { return t.firstRow == was.firstRow }) {
			return true
		}
	}
	return !hadRows
}

// Rows returns how many all tables have together. That of a large table is an estimate.
func (c *Census) Rows() (rows int64) {
	for _, t := range c.tables {
		rows += t.rows
	}
	return rows
}
