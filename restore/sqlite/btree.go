package sqlite

import (
	"errors"
	"io"
	"slices"
	"unicode/utf16"
)

// ErrUnreadable means that a file is no database, or an encrypted or damaged one.
var ErrUnreadable = errors.New("it cannot be read as a SQLite database")

const (
	fileHeader = 100 // bytes, at the start of page 1
	// The first byte of a page has these bits. A table WITHOUT ROWID is stored as an index is.
	tableBit, leafBit = 0x01, 0x08
)

// btrees reads the trees in which a database has its tables. No number in the file is trusted.
type btrees struct {
	file             *io.SectionReader
	pageSize, usable int
	encoding         uint32 // 1 for UTF-8, 2 and 3 for UTF-16 in little-endian and big-endian order
}

func openTrees(file *io.SectionReader) (*btrees, error) {
	header := make([]byte, fileHeader)
	if _, err := file.ReadAt(header, 0); failure(err) != nil {
		return nil, err
	}
	t := &btrees{file: file, pageSize: int(be.Uint16(header[16:])), encoding: be.Uint32(header[56:])}
	if t.pageSize == 1 {
		t.pageSize = largestPage
	}
	if string(header[:len(Magic)]) != Magic || !isPageSize(int64(t.pageSize)) {
		return nil, ErrUnreadable
	}
	t.usable = t.pageSize - int(header[20])
	return t, nil
}

func (t *btrees) pages() int64 { return t.file.Size() / int64(t.pageSize) }

func (t *btrees) read(number uint32) ([]byte, error) {
	if number == 0 || int64(number) > t.pages() {
		return nil, ErrUnreadable
	}
	data := make([]byte, t.pageSize)
	_, err := t.file.ReadAt(data, int64(number-1)*int64(t.pageSize))
	return data[:t.usable], failure(err)
}

// page is one node of a tree.
type page struct {
	data     []byte
	kind     byte
	cells    [][]byte // each from its record's length to the end of the page
	children []uint32
}

func (p *page) hasRows() bool { return p.kind&leafBit != 0 || p.kind&tableBit == 0 }

func (t *btrees) page(number uint32) (*page, error) {
	data, err := t.read(number)
	if err != nil {
		return nil, err
	}
	header := data
	if number == 1 {
		header = data[fileHeader:]
	}
	p := &page{data: data, kind: header[0]}
	pointers, count, isLeaf := header[12:], int(be.Uint16(header[3:])), p.kind&leafBit != 0
	if isLeaf {
		pointers = header[8:]
	}
	if kind := p.kind &^ leafBit; kind != 0x02 && kind != 0x05 || 2*count > len(pointers) {
		return nil, ErrUnreadable
	}
	p.cells = make([][]byte, count)
	for i := range p.cells {
		const smallestCell = 4
		offset := int(be.Uint16(pointers[2*i:]))
		if offset+smallestCell > len(data) {
			return nil, ErrUnreadable
		}
		p.cells[i] = data[offset:]
		if !isLeaf {
			p.children, p.cells[i] = append(p.children, be.Uint32(data[offset:])), data[offset+4:]
		}
	}
	if !isLeaf {
		p.children = append(p.children, be.Uint32(header[8:]))
	}
	return p, nil
}

// walk visits the pages of a tree that have rows, level by level. Of a level with more than limit
// pages it takes an even sample, the first page included, and says how many each stands for.
func (t *btrees) walk(root uint32, limit int, visit func(p *page, weight float64) error) error {
	const deepest = 20 // as in SQLite
	level, weight, seen := []uint32{root}, 1.0, int64(0)
	for depth := 0; len(level) > 0; depth++ {
		if len(level) > limit {
			for i := range limit {
				level[i] = level[int64(i)*int64(len(level))/int64(limit)]
			}
			level, weight = level[:limit], weight*float64(len(level))/float64(limit)
		}
		var below []uint32
		for _, number := range level {
			p, err := t.page(number)
			if err == nil && p.hasRows() {
				err = visit(p, weight)
			}
			if err != nil {
				return err
			}
			below, seen = append(below, p.children...), seen+int64(len(p.children))
			if inCircles := seen > t.pages() || depth > deepest; inCircles {
				return ErrUnreadable
			}
		}
		level = below
	}
	return nil
}

// record returns up to the first most bytes of the row in one of p's cells.
func (t *btrees) record(p *page, cell []byte, most int) ([]byte, error) {
	size, cell := varint(cell)
	roomy, least := (t.usable-12)*64/255-23, (t.usable-12)*32/255-23
	if p.kind&tableBit != 0 {
		_, cell = varint(cell) // the rowid
		roomy = t.usable - 35
	}
	local := size
	if size > uint64(roomy) {
		if local = uint64(least) + (size-uint64(least))%uint64(t.usable-4); local > uint64(roomy) {
			local = uint64(least)
		}
	}
	if local > uint64(len(cell)) || local < size && local+4 > uint64(len(cell)) {
		return nil, ErrUnreadable
	}
	record, link, wanted := slices.Clone(cell[:local]), cell[local:], int(min(size, uint64(most)))
	for len(record) < wanted {
		overflow, err := t.read(be.Uint32(link))
		if err != nil {
			return nil, err
		}
		record, link = append(record, overflow[4:]...), overflow
	}
	return record[:wanted], nil
}

// varint takes a number off the front of data.
func varint(data []byte) (value uint64, rest []byte) {
	for i, b := range data {
		if i == 8 {
			return value<<8 | uint64(b), data[i+1:]
		}
		if value = value<<7 | uint64(b&0x7f); b < 0x80 {
			return value, data[i+1:]
		}
	}
	return value, nil
}

// columnsOf returns the bytes of each of a record's values, as far as the record has them.
func columnsOf(record []byte) (columns [][]byte) {
	headerSize, rest := varint(record)
	start := len(record) - len(rest)
	if headerSize < uint64(start) || headerSize > uint64(len(record)) {
		return nil
	}
	for types, values := record[start:headerSize], record[headerSize:]; len(types) > 0; {
		var serialType uint64
		serialType, types = varint(types)
		size := (serialType - 12) / 2 // of text or a blob
		if serialType < 12 {
			size = [12]uint64{0, 1, 2, 3, 4, 6, 8, 8}[serialType]
		}
		size = min(size, uint64(len(values)))
		columns, values = append(columns, values[:size]), values[size:]
	}
	return columns
}

func (t *btrees) text(value []byte) string {
	if t.encoding < 2 {
		return string(value)
	}
	units := make([]uint16, len(value)/2)
	for i := range units {
		if units[i] = be.Uint16(value[2*i:]); t.encoding == 2 {
			units[i] = units[i]<<8 | units[i]>>8
		}
	}
	return string(utf16.Decode(units))
}
