package sqlite

import (
	"cmp"
	"hash/crc32"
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
	// Unreadable is set if the file is no database, or an encrypted or damaged one. Then it has no tables.
	Unreadable bool
}

type table struct {
	trees     *btrees
	name      string
	root      uint32
	rows      int64
	estimated bool
	checksum  uint32 // of the pages that were sampled, which spares comparing a table that has not changed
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
		if err := t.count(sample); err != nil {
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
			columns := columnsOf(record) // type, name, its table's name, root page
			if err != nil || len(columns) < 4 {
				return cmp.Or(err, ErrUnreadable)
			}
			t := &table{trees: c.trees, name: c.trees.text(columns[1])}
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
func (t *table) count(limit int) error {
	rows, estimated, checksum := 0.0, false, uint32(0)
	err := t.trees.walk(t.root, limit, func(p *page, weight float64) error {
		rows, estimated, checksum = rows+weight*float64(len(p.cells)), weight > 1, crc32.Update(checksum, crc32.IEEETable, p.data)
		return nil
	})
	if err == nil {
		t.rows, t.estimated, t.checksum = int64(rows), estimated, cmp.Or(t.checksum, checksum)
	}
	return err
}

func (t *table) recount() {
	if t.estimated {
		_ = t.count(math.MaxInt) // the estimate stands
	}
}

// eachValue visits the beginnings of the first values of each row, in at most limit pages of each level.
func (t *table) eachValue(limit int, visit func(value []byte)) error {
	const ofARow, ofAValue = 512, 64 // bytes
	return t.trees.walk(t.root, limit, func(p *page, _ float64) error {
		for _, cell := range p.cells {
			record, err := t.trees.record(p, cell, ofARow)
			if err != nil {
				return err
			}
			for _, value := range columnsOf(record) {
				visit(value[:min(len(value), ofAValue)])
			}
		}
		return nil
	})
}

// shareIn returns how much of t's content other has too, from 0 to 1, by reading so many pages of each.
// It compares values rather than rows, since a migration adds and reorders columns.
func (t *table) shareIn(other *table, pages, othersPages int) (float64, error) {
	missing, total, found := map[string]bool{}, 0, 0
	err := t.eachValue(pages, func(value []byte) {
		if !missing[string(value)] {
			missing[string(value)], total = true, total+len(value)
		}
	})
	if err != nil || total == 0 {
		return 1, err
	}
	err = other.eachValue(othersPages, func(value []byte) {
		if missing[string(value)] {
			delete(missing, string(value))
			found += len(value)
		}
	})
	return float64(found) / float64(total), err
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

// Loss is a table that was dropped, lost over a third of its rows, or had most of its content replaced.
type Loss struct {
	Table             string
	Before, After     int64 // rows
	Dropped, Replaced bool
	Estimated         bool // there was no time to count them all

	was *table
}

// Losses returns the tables of c that have lost their rows in after, the largest loss first. Rows
// that turn up in a new table have only been moved, as by a migration.
func (c *Census) Losses(after *Census) (losses []Loss) {
	newTables := slices.DeleteFunc(slices.Clone(after.tables), func(t *table) bool { return c.named(t.name) != nil })
	for _, was := range c.tables {
		is := cmp.Or(after.named(was.name), &table{})
		if mayHaveShrunk := 10*is.rows < 9*was.rows; mayHaveShrunk {
			was.recount()
			is.recount()
		}
		enoughRows := was.hasEnoughRowsIn(is)
		if survives := enoughRows && !was.replacedIn(is); survives || slices.ContainsFunc(newTables, was.movedTo) {
			continue
		}
		losses = append(losses, Loss{was.name, was.rows, is.rows, is.root == 0, enoughRows, was.estimated || is.estimated, was})
	}
	slices.SortStableFunc(losses, func(a, b Loss) int { return cmp.Compare(b.Before-b.After, a.Before-a.After) })
	return losses
}

func (t *table) hasEnoughRowsIn(other *table) bool { return 3*other.rows >= 2*t.rows }

// replacedIn reports whether other is known to lack over half of t's content.
func (t *table) replacedIn(other *table) bool {
	const fewest = 10 // rows: a smaller table may hold counters, all of which change all the time
	lacksHalf := func(pages, othersPages int) bool {
		share, err := t.shareIn(other, pages, othersPages)
		return err == nil && share < 0.5
	}
	// A large table's first page settles most changes, without reading all of the other.
	return t.rows >= fewest && t.checksum != other.checksum && (!t.estimated || lacksHalf(1, sample)) && lacksHalf(sample, math.MaxInt)
}

// isIn reports whether other is known to have at least that share of t's rows, and of its content.
func (t *table) isIn(other *table, share float64) bool {
	if t.checksum == other.checksum {
		return true
	} else if !t.hasEnoughRowsIn(other) {
		return false
	}
	other.recount()
	found, err := t.shareIn(other, sample, math.MaxInt)
	return err == nil && found >= share && float64(other.rows) >= share*float64(t.rows)
}

func (t *table) movedTo(other *table) bool { return t.isIn(other, 0.5) }

// Has reports whether the table of loss has its rows again in c. Other rows do not make up for them.
func (c *Census) Has(loss Loss) bool {
	t := c.named(loss.Table)
	return t != nil && loss.was.isIn(t, 0.9)
}

// Rows returns how many all tables have together. That of a large table is an estimate.
func (c *Census) Rows() (rows int64) {
	for _, t := range c.tables {
		rows += t.rows
	}
	return rows
}
