// Package sqlite reads SQLite's files, as https://sqlite.org/fileformat2.html describes them. It
// only reads bytes that it is handed, so it takes no lock and changes nothing.
package sqlite

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
)

// Magic begins every database that is not encrypted.
const Magic = "SQLite format 3\x00"

const smallestPage, largestPage = 512, 64 << 10

var be = binary.BigEndian

// WholePages reports whether a database can have so many bytes.
func WholePages(size int64) bool { return size > 0 && size%smallestPage == 0 }

// HasHeader reports whether file begins as a database does.
func HasHeader(file io.ReaderAt) bool {
	head := make([]byte, len(Magic))
	n, _ := file.ReadAt(head, 0)
	return string(head[:n]) == Magic
}

func isPageSize(size int64) bool {
	return size >= smallestPage && size <= largestPage && size&(size-1) == 0
}

// Combine returns the one file that SQLite would make of a database, its rollback journal and its
// write-ahead log. A journal may be nil. As in SQLite, it counts up to its first invalid record.
func Combine(database, rollback, log *io.SectionReader) (*io.SectionReader, error) {
	var err error
	if rollback != nil && database.Size() > 0 {
		database, err = rolledBack(database, rollback)
	}
	if err == nil && log != nil && database.Size() > 0 {
		database, err = withLog(database, log)
	}
	return database, err
}

// overlay is a database, some of whose pages are in a journal.
type overlay struct {
	database, journal *io.SectionReader
	pageSize          int64
	offsets           map[uint32]int64 // in the journal, by page number
}

func (o *overlay) ReadAt(p []byte, offset int64) (int, error) {
	if _, err := o.database.ReadAt(p, offset); failure(err) != nil {
		return 0, err
	}
	clear(p[min(max(o.database.Size()-offset, 0), int64(len(p))):])
	for done := int64(0); done < int64(len(p)); {
		within := (offset + done) % o.pageSize
		part := p[done:min(done+o.pageSize-within, int64(len(p)))]
		if at, newer := o.offsets[uint32((offset+done)/o.pageSize+1)]; newer {
			if _, err := o.journal.ReadAt(part, at+within); failure(err) != nil {
				return 0, err
			}
		}
		done += int64(len(part))
	}
	return len(p), nil
}

// ofPages returns o as a file, which a damaged count cannot make larger than its parts.
func (o *overlay) ofPages(pages uint32) *io.SectionReader {
	const unwritten = 1 << 20 // SQLite need not write a free page
	return io.NewSectionReader(o, 0, min(int64(pages)*o.pageSize, o.database.Size()+o.journal.Size()+unwritten*o.pageSize))
}

// failure returns err, unless that is only the end of a file.
func failure(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	return err
}

func withLog(database, log *io.SectionReader) (*io.SectionReader, error) {
	const logHeader, frameHeader, magic = 32, 24, 0x377f0682
	from := bufio.NewReaderSize(io.NewSectionReader(log, 0, log.Size()), 256<<10)
	header := make([]byte, logHeader)
	if _, err := io.ReadFull(from, header); err != nil {
		return database, failure(err)
	}
	o := &overlay{database, log, int64(be.Uint32(header[8:])), map[uint32]int64{}}
	sum := logSum{bigEndian: header[3]&1 == 1}
	sum.add(header[:24])
	if be.Uint32(header)&^1 != magic || !isPageSize(o.pageSize) || !sum.is(header[24:]) {
		return database, nil
	}
	combined, uncommitted := database, map[uint32]int64{}
	frame := make([]byte, frameHeader+o.pageSize)
	for offset := int64(logHeader); ; offset += int64(len(frame)) {
		if _, err := io.ReadFull(from, frame); err != nil {
			return combined, failure(err)
		}
		sum.add(frame[:8])
		sum.add(frame[frameHeader:])
		if sameSalt := bytes.Equal(frame[8:16], header[16:24]); !sameSalt || !sum.is(frame[16:]) {
			return combined, nil
		}
		uncommitted[be.Uint32(frame)] = offset + frameHeader
		if pages := be.Uint32(frame[4:]); pages != 0 { // it ends a transaction
			for page, at := range uncommitted {
				o.offsets[page] = at
			}
			clear(uncommitted)
			combined = o.ofPages(pages)
		}
	}
}

// logSum is the checksum that runs through a write-ahead log.
type logSum struct {
	bigEndian     bool
	first, second uint32
}

func (s *logSum) add(data []byte) {
	for ; len(data) >= 8; data = data[8:] {
		one, other := binary.LittleEndian.Uint32(data), binary.LittleEndian.Uint32(data[4:])
		if s.bigEndian {
			one, other = be.Uint32(data), be.Uint32(data[4:])
		}
		s.first += one + s.second
		s.second += other + s.first
	}
}

func (s *logSum) is(stored []byte) bool {
	return s.first == be.Uint32(stored) && s.second == be.Uint32(stored[4:])
}

// rolledBack takes back the unfinished transaction of which journal has the old pages.
func rolledBack(database, journal *io.SectionReader) (*io.SectionReader, error) {
	const magic = "\xd9\xd5\x05\xf9\x20\xa1\x63\xd7"
	header := make([]byte, 28)
	if _, err := journal.ReadAt(header, 0); err != nil {
		return database, failure(err)
	}
	o := &overlay{database, journal, int64(be.Uint32(header[24:])), map[uint32]int64{}}
	sector := int64(be.Uint32(header[20:]))
	if !bytes.HasPrefix(header, []byte(magic)) || !isPageSize(o.pageSize) || sector < int64(len(header)) {
		return database, nil
	}
	combined := o.ofPages(be.Uint32(header[16:]))
	record := make([]byte, 4+o.pageSize+4)
	// Each time that SQLite has synced the journal, it begins a new part at the next sector.
	for offset := int64(0); bytes.HasPrefix(header, []byte(magic)); {
		offset += sector
		for range be.Uint32(header[8:]) {
			if _, err := journal.ReadAt(record, offset); err != nil {
				return combined, failure(err)
			}
			sum := be.Uint32(header[12:])
			for i := o.pageSize - 200; i > 0; i -= 200 {
				sum += uint32(record[4+i])
			}
			if sum != be.Uint32(record[4+o.pageSize:]) {
				return combined, nil
			}
			o.offsets[be.Uint32(record)] = offset + 4
			offset += int64(len(record))
		}
		offset = (offset + sector - 1) / sector * sector
		if _, err := journal.ReadAt(header, offset); err != nil {
			return combined, failure(err)
		}
	}
	return combined, nil
}
