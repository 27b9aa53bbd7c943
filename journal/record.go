package journal

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

// record is one line of the log. Exactly one field is set.
type record struct {
	Entry    *Entry     `json:"-"`
	Start    *start     `json:"start,omitzero"`
	Event    *Event     `json:"event,omitzero"`
	Amend    *amendment `json:"amend,omitzero"`
	Sum      *checksum  `json:"sum,omitzero"`
	Measured *measured  `json:"measured,omitzero"`
	Gone     *removal   `json:"gone,omitzero"`
	Dismiss  []uint64   `json:"dismiss,omitzero"` // entries
	Session  *session   `json:"session,omitzero"`
	Run      *Run       `json:"run,omitzero"`
	Mark     *Mark      `json:"mark,omitzero"`
	Retained *retained  `json:"retained,omitzero"`
}

// start is the first record of a log.
type start struct {
	Log       string    `json:"log"` // random, so that an index knows its own log
	NextEntry uint64    `json:"next_entry"`
	NextEvent uint64    `json:"next_event"`
	Horizon   time.Time `json:"horizon,omitzero"` // entries up to here may be missing
}

// amendment changes the fields of an event that it sets.
type amendment struct {
	Event       uint64    `json:"event"`
	End         time.Time `json:"end,omitzero"`
	Program     string    `json:"program,omitzero"`
	Pinned      *bool     `json:"pinned,omitzero"`
	UndoneBy    uint64    `json:"undone_by,omitzero"`
	UndeletedBy uint64    `json:"undeleted_by,omitzero"`
	Partly      bool      `json:"partly,omitzero"`
	// With a Command, all three are set.
	Command string `json:"command,omitzero"`
	Starter string `json:"starter,omitzero"`
	Prompt  uint64 `json:"prompt,omitzero"`
}

// checksum also says that no version before its own is still waiting for one.
type checksum struct {
	Entry  uint64 `json:"entry"`
	SHA256 string `json:"sha256,omitzero"`
}

// measured says by how many bytes the versions take less than their entries say.
type measured struct {
	Saved int64 `json:"saved"`
}

// removal says that entries' versions are no longer kept.
type removal struct {
	Why     string   `json:"why"` // a flag's name
	Entries []uint64 `json:"entries"`
}

type session struct {
	Time    time.Time `json:"time"`
	Mounted bool      `json:"mounted"`
	// Checkpoints says that they watch the project from here on.
	Checkpoints bool `json:"checkpoints,omitzero"`
}

// retained says that retention has looked at every entry.
type retained struct {
	Time  time.Time `json:"time"`
	Cap   int64     `json:"cap,omitzero"`
	Left  int64     `json:"left"`
	Short bool      `json:"short,omitzero"` // the disk still lacked room
}

var errBadLine = errors.New("damaged record")

// frame makes a line of body: its CRC-32 in front, a newline behind.
func frame(line, body []byte) []byte {
	return seal(append(append(line, unsealed...), body...), len(line))
}

// unsealed holds the place of a line's CRC.
const unsealed = "00000000\t"

// seal finishes the last line of lines, which begins with unsealed at start.
func seal(lines []byte, start int) []byte {
	var sum [4]byte
	binary.BigEndian.PutUint32(sum[:], crc32.ChecksumIEEE(lines[start+len(unsealed):]))
	hex.Encode(lines[start:], sum[:])
	return append(lines, '\n')
}

func unframe(line []byte) ([]byte, error) {
	if len(line) < 10 || line[8] != '\t' || line[len(line)-1] != '\n' {
		return nil, errBadLine
	}
	body := line[9 : len(line)-1]
	sum, err := strconv.ParseUint(string(line[:8]), 16, 32)
	if err != nil || uint32(sum) != crc32.ChecksumIEEE(body) {
		return nil, errBadLine
	}
	return body, nil
}

func frameJSON[T record | Run | Mark | session | summary](line []byte, value *T) []byte {
	body, err := json.Marshal(value)
	if err != nil {
		panic(err) // only a clock beyond the year 9999 gets here
	}
	return frame(line, body)
}

func unframeJSON[T record | Run | Mark | session | summary](line []byte) (T, error) {
	var value T
	body, err := unframe(line)
	if err != nil || json.Unmarshal(body, &value) != nil {
		return value, errBadLine
	}
	return value, nil
}

func (r *record) appendTo(line []byte) []byte {
	if r.Entry != nil {
		return appendEntry(line, r.Entry)
	}
	return frameJSON(line, r)
}

func parseRecord(line []byte) (record, error) {
	if len(line) > 9 && line[9] == '{' {
		return unframeJSON[record](line)
	}
	entry, err := parseEntry(line)
	return record{Entry: &entry}, err
}

func appendEntry(line []byte, e *Entry) []byte {
	b := append(slices.Grow(line, 160+len(e.Path)), unsealed...)
	b = strconv.AppendUint(b, e.ID, 10)
	b = strconv.AppendUint(append(b, '\t'), e.Event, 10)
	b = e.Time.UTC().AppendFormat(append(b, '\t'), time.RFC3339Nano)
	b = append(append(b, '\t'), e.Op...)
	b = e.Flags.appendTo(append(b, '\t'))
	b = appendEscaped(append(b, '\t'), e.Path)
	b = appendEscaped(append(b, '\t'), e.From)
	b = strconv.AppendUint(append(b, '\t'), uint64(e.Mode), 8)
	for _, n := range [...]uint64{uint64(e.UID), uint64(e.GID), uint64(e.Size), uint64(e.Stored), e.Inode, e.Links} {
		b = strconv.AppendUint(append(b, '\t'), n, 10)
	}
	b = strconv.AppendInt(append(b, '\t'), e.Mtime.Unix(), 10)
	b = strconv.AppendInt(b, int64(time.Second)+int64(e.Mtime.Nanosecond()), 10) // a 1, and nine digits
	b[len(b)-10] = '.'
	b = appendEscaped(append(b, '\t'), e.Target)
	b = append(append(b, '\t'), e.Sum...)
	for _, x := range e.Xattrs {
		b = appendEscaped(append(b, '\t'), x.Name)
		b = appendEscaped(append(b, '\t'), x.Value)
	}
	return seal(b, len(line))
}

// columns reads those of an entry's line in turn. What it returns shares no memory with the line,
// most of which would otherwise stay alive with each entry.
type columns struct {
	rest []byte // nil after the last
	bad  bool
}

func (c *columns) next() (column []byte) {
	column, c.bad = c.rest, c.bad || c.rest == nil
	if end := bytes.IndexByte(column, '\t'); end >= 0 {
		column, c.rest = column[:end], column[end+1:]
	} else {
		c.rest = nil
	}
	return column
}

func (c *columns) text() string { return unescape(string(c.next())) }

func (c *columns) number(base, bits int) uint64 {
	n, err := strconv.ParseUint(string(c.next()), base, bits)
	c.bad = c.bad || err != nil
	return n
}

func (c *columns) op() Op {
	word := c.next()
	for _, op := range [...]Op{Unlink, Create, Write, Rmdir, Replace, Truncate, Rename, Chmod} {
		if string(op) == string(word) {
			return op
		}
	}
	return Op(word)
}

func (c *columns) mtime() time.Time {
	whole, fraction, _ := bytes.Cut(c.next(), []byte("."))
	seconds, err := strconv.ParseInt(string(whole), 10, 64)
	nanoseconds, fractionErr := strconv.ParseUint(string(fraction), 10, 30)
	c.bad = c.bad || err != nil || fractionErr != nil
	return time.Unix(seconds, int64(nanoseconds))
}

func parseEntry(line []byte) (Entry, error) {
	body, err := unframe(line)
	if err != nil {
		return Entry{}, err
	}
	c := columns{rest: body}
	e := Entry{ID: c.number(10, 63), Event: c.number(10, 63)}
	err = e.Time.UnmarshalText(c.next())
	e.Op, e.Flags, e.Path, e.From = c.op(), parseFlags(string(c.next())), c.text(), c.text()
	e.Mode, e.UID, e.GID = uint32(c.number(8, 32)), uint32(c.number(10, 32)), uint32(c.number(10, 32))
	e.Size, e.Stored, e.Inode, e.Links = int64(c.number(10, 63)), int64(c.number(10, 63)), c.number(10, 64), c.number(10, 64)
	e.Mtime, e.Target, e.Sum = c.mtime(), c.text(), string(c.next())
	for c.rest != nil {
		e.Xattrs = append(e.Xattrs, Xattr{c.text(), c.text()})
	}
	// An archive can come with a cloned repository, so its paths are not trusted to stay inside.
	pathFits := inside(e.Path) || e.Path == "." && e.Op == Chmod
	fromFits := inside(e.From) || e.From == "" && e.Op != Rename
	if c.bad || err != nil || e.ID == 0 || !pathFits || !fromFits {
		return Entry{}, errBadLine
	}
	return e, nil
}

// inside reports whether path is a clean path below a root.
func inside(path string) bool {
	for name := range strings.SplitSeq(path, "/") {
		if name == "" || name == "." || name == ".." || strings.Contains(name, "\x00") {
			return false
		}
	}
	return true
}

func (f Flags) appendTo(b []byte) []byte {
	first := len(b)
	for name := range strings.SplitSeq(flagNames, " ") {
		if f == 0 {
			break
		}
		if f&1 != 0 {
			if len(b) > first {
				b = append(b, ',')
			}
			b = append(b, name...)
		}
		f >>= 1
	}
	return b
}

// String returns the flags' names, with commas between.
func (f Flags) String() string { return string(f.appendTo(nil)) }

func parseFlags(field string) Flags {
	var flags Flags
	for word := range strings.SplitSeq(field, ",") {
		bit := Flags(1)
		for name := range strings.SplitSeq(flagNames, " ") {
			if word == "" || name == word {
				break
			}
			bit <<= 1
		}
		if word != "" && bit < endOfFlags {
			flags |= bit
		}
	}
	return flags
}

// appendEscaped writes as \xNN whatever would break a line of text, as printf's %b reads it.
func appendEscaped(b []byte, s string) []byte {
	valid := utf8.ValidString(s)
	for i := range len(s) {
		if c := s[i]; c < ' ' || c == '\\' || c == 0x7f || c > 0x7f && !valid {
			b = fmt.Appendf(b, `\x%02x`, c)
		} else {
			b = append(b, c)
		}
	}
	return b
}

func unescape(field string) string {
	if !strings.Contains(field, `\`) {
		return field
	}
	var out bytes.Buffer
	for i := 0; i < len(field); i++ {
		c := field[i]
		if c == '\\' && i+4 <= len(field) {
			if n, err := strconv.ParseUint(field[i+2:i+4], 16, 8); err == nil {
				c, i = byte(n), i+3
			}
		}
		out.WriteByte(c)
	}
	return out.String()
}
