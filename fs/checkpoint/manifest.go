package checkpoint

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/keepfs/keepfs/journal"
)

// manifest is what the private copy holds. On disk it is a header and then a line for each node,
// parents first, each with a checksum: see docs/format.md.
type manifest struct {
	header
	root    *node
	damaged bool // lines are missing
}

type header struct {
	nextSlot  uint64
	nextEntry uint64 // the tree accounts for all entries before this one
	nodes     int
	files     int    // that have a slot
	bytes     int64  // of disk that the copies take
	rules     uint32 // a checksum of the settings by which paths were left out
}

const headerFormat = "keepfs manifest 1\t%d\t%d\t%d\t%d\t%d\t%d"

// count brings the header's totals up to date. Equal copies are stored once.
func (m *manifest) count() {
	counted := map[[8]byte]bool{}
	m.nodes, m.files, m.bytes = 0, 0, 0
	for n := range m.root.all {
		m.nodes++
		if n.slot == 0 {
			continue
		}
		m.files++
		if short := [8]byte(n.sum[:]); n.takes > 0 && !counted[short] {
			m.bytes, counted[short] = m.bytes+n.takes, n.sum != journal.Sum{}
		}
	}
}

const sumWidth = len("01234567\t")

func (m *manifest) write(out io.Writer) (err error) {
	line := make([]byte, sumWidth, 512)
	flush := func() {
		const digits = "0123456789abcdef"
		sum := crc32.ChecksumIEEE(line[sumWidth:])
		for i := range sumWidth - 1 {
			line[i] = digits[sum>>(28-4*i)&15]
		}
		line[sumWidth-1] = '\t'
		line = append(line, '\n')
		_, err = out.Write(line)
		line = line[:sumWidth]
	}
	line = fmt.Appendf(line, headerFormat, m.nextSlot, m.nextEntry, m.nodes, m.files, m.bytes, m.rules)
	flush()
	for n := range m.root.all {
		if err != nil {
			break
		}
		line = n.appendTo(line)
		flush()
	}
	return err
}

func (n *node) appendTo(b []byte) []byte {
	b = strconv.AppendUint(b, n.slot, 10)
	b = append(append(b, '\t'), stateNames[n.state]...)
	b = append(b, roleMarks[n.role]...)
	if n.racy {
		b = append(b, '?')
	}
	b = appendText(b, n.path)
	for _, number := range [...]uint64{
		uint64(n.mode), uint64(n.uid), uint64(n.gid), uint64(n.size), uint64(n.stored),
		n.inode, uint64(n.links), uint64(n.mtime), uint64(n.ctime),
	} {
		b = strconv.AppendUint(append(b, '\t'), number, 16)
	}
	if n.slot != 0 { // in the place of a link's target
		b = append(strconv.AppendInt(append(b, '\t'), n.takes, 16), ':')
		if n.sum != (journal.Sum{}) {
			b = hex.AppendEncode(b, n.sum[:])
		}
	} else if n.rare != nil {
		b = appendText(b, n.rare.target)
	}
	if n.rare != nil {
		for _, x := range n.rare.xattrs {
			b = appendText(appendText(b, x.Name), x.Value)
		}
	}
	return b
}

// appendText adds a column, in quotes if it would break the line.
func appendText(b []byte, text string) []byte {
	b = append(b, '\t')
	for i := range len(text) {
		if text[i] < ' ' || text[i] == '"' {
			return strconv.AppendQuote(b, text)
		}
	}
	return append(b, text...)
}

// columns reads a line's columns in turn.
type columns struct {
	rest []byte
	bad  bool
}

func columnsOf(line []byte) columns {
	c := columns{rest: line}
	sum := c.number(16)
	c.bad = c.bad || sum != uint64(crc32.ChecksumIEEE(c.rest))
	return c
}

func (c *columns) next() []byte {
	column := c.rest
	if end := bytes.IndexByte(column, '\t'); end >= 0 {
		c.rest = column[end+1:]
		return column[:end]
	}
	c.rest = nil
	return column
}

// number is strconv.ParseUint without its checks, for which the line's checksum stands in.
func (c *columns) number(base uint64) (n uint64) {
	for i, digit := range c.rest {
		if digit == '\t' {
			c.rest = c.rest[i+1:]
			return n
		}
		n = n*base + uint64(digit&15+9*(digit>>6))
	}
	c.rest = nil
	return n
}

func (c *columns) text() string {
	text := string(c.next())
	if !strings.HasPrefix(text, `"`) {
		return text
	}
	text, err := strconv.Unquote(text)
	c.bad = c.bad || err != nil
	return text
}

func parseHeader(line []byte) (h header, ok bool) {
	c := columnsOf(line)
	_, err := fmt.Sscanf(string(c.rest), headerFormat, &h.nextSlot, &h.nextEntry, &h.nodes, &h.files, &h.bytes, &h.rules)
	return h, err == nil && !c.bad
}

func (n *node) parse(line []byte) bool {
	c := columnsOf(line)
	n.slot = c.number(10)
	word, racy := bytes.CutSuffix(c.next(), []byte("?"))
	word, n.role = cutRole(word)
	known := slices.IndexFunc(stateNames[:], func(name string) bool { return name == string(word) })
	n.state, n.racy, n.path = state(known), racy, c.text()
	n.mode, n.uid, n.gid = uint32(c.number(16)), uint32(c.number(16)), uint32(c.number(16))
	n.size, n.stored, n.inode, n.links = int64(c.number(16)), int64(c.number(16)), c.number(16), uint32(c.number(16))
	n.mtime, n.ctime = int64(c.number(16)), int64(c.number(16))
	if n.slot != 0 {
		c.bad = !n.parseCopy(c.next()) || c.bad
	}
	if c.rest != nil {
		if n.rare = new(rare); n.slot == 0 {
			n.rare.target = c.text()
		}
		for c.rest != nil {
			n.rare.xattrs = append(n.rare.xattrs, journal.Xattr{Name: c.text(), Value: c.text()})
		}
	}
	name := n.name()
	return !c.bad && known >= 0 && name != "" && name != ".."
}

// parseCopy reads what n's copy takes, and its checksum. Format 1 had neither.
func (n *node) parseCopy(column []byte) bool {
	takes, sum, found := bytes.Cut(column, []byte(":"))
	if !found && !n.isLink() {
		n.takes = n.cost()
	} else if found {
		n.takes = int64((&columns{rest: takes}).number(16))
	}
	n.sum, found = journal.ParseSum(sum)
	return found || len(sum) == 0
}

// readManifest reads all that is sound of a manifest. The scan has to wait for it, so its blocks
// are parsed on every core.
func readManifest(in io.Reader) (*manifest, error) {
	m := &manifest{root: newRoot()}
	lines := bufio.NewReader(in)
	first, err := lines.ReadBytes('\n')
	var sound bool
	m.header, sound = parseHeader(bytes.TrimSpace(first))

	var blocks []*[]node
	var parsers sync.WaitGroup
	buffers := make(chan []byte, min(runtime.GOMAXPROCS(0)+1, 8))
	for range cap(buffers) {
		buffers <- nil
	}
	for err == nil {
		var text []byte
		text, err = readBlock(lines, <-buffers)
		nodes := new([]node)
		blocks = append(blocks, nodes)
		parsers.Go(func() {
			*nodes = parseBlock(text)
			buffers <- text
		})
	}
	parsers.Wait()

	read, folders := 0, []*node{m.root}
	for _, nodes := range blocks {
		read += len(*nodes)
		for i := range *nodes {
			if n := &(*nodes)[i]; n.path == "." {
				n.children = m.root.children
				*m.root = *n
			} else {
				folders = adopt(folders, n)
			}
		}
	}
	m.damaged = !sound || read != m.nodes
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return m, nil
	}
	return m, err
}

// readBlock reads many whole lines, into buffer if they fit.
func readBlock(lines *bufio.Reader, buffer []byte) ([]byte, error) {
	const size, slack = 64 << 10, 1 << 10
	buffer = slices.Grow(buffer[:0], size+slack)[:size]
	n, err := io.ReadFull(lines, buffer)
	if err != nil {
		return buffer[:n], err
	}
	rest, err := lines.ReadBytes('\n')
	return append(buffer, rest...), err
}

func parseBlock(text []byte) []node {
	nodes := make([]node, 0, bytes.Count(text, []byte("\n")))
	for line := range bytes.Lines(text) {
		var n node
		if n.parse(bytes.TrimSuffix(line, []byte("\n"))) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

func newRoot() *node { return &node{path: ".", mode: typeDir | 0o755} }

// adopt puts n into its folder. folders leads from the root to the last folder that was read.
func adopt(folders []*node, n *node) []*node {
	dir := "."
	if slash := strings.LastIndexByte(n.path, '/'); slash >= 0 {
		dir = n.path[:slash]
	}
	for len(folders) > 1 && !journal.Under(dir, folders[len(folders)-1].path) {
		folders = folders[:len(folders)-1]
	}
	if folders[len(folders)-1].path != dir { // its own line is damaged
		if !fs.ValidPath(strings.ToValidUTF8(dir, "?")) {
			return folders
		}
		folders = adopt(folders, &node{path: dir, mode: typeDir | 0o755})
	}
	parent := folders[len(folders)-1]
	parent.children = append(parent.children, n)
	if n.isDir() {
		return append(folders, n)
	}
	return folders
}
