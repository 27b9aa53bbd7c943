package restore

import (
	"encoding/hex"
	"strings"
)

// readReftable applies the refs in one of git's reftable files to commits. It stops at damage.
func readReftable(table string, commits map[string]string) {
	const blockHead, restartSize = 4, 3
	start, hashSize := 24, 20
	if len(table) < 28 || !strings.HasPrefix(table, "REFT") {
		return
	}
	if table[4] == 2 {
		start = 28
		if table[24:28] == "s256" {
			hashSize = 32
		}
	}
	// The first block's length includes the file's header.
	for base := 0; start+blockHead < len(table) && table[start] == 'r'; base = start {
		end := base + bigEndian(table[start+1:start+blockHead])
		if end > len(table) || end < start+blockHead+2 {
			return
		}
		recordsEnd := end - 2 - restartSize*bigEndian(table[end-2:end])
		records := refRecords{rest: table[start+blockHead : max(recordsEnd, start+blockHead)]}
		records.read(hashSize, commits)
		start = len(table) - len(strings.TrimLeft(table[end:], "\x00"))
	}
}

func bigEndian(bytes string) (n int) {
	for i := range len(bytes) {
		n = n<<8 | int(bytes[i])
	}
	return n
}

// refRecords are those of one block, in which each name shares a beginning with the one before.
type refRecords struct{ rest string }

func (r *refRecords) read(hashSize int, commits map[string]string) {
	const deletion, plain, peeled, symbolic = 0, 1, 2, 3
	for name := ""; r.rest != ""; {
		shared, lengthAndKind := r.number(), r.number()
		name = name[:min(shared, len(name))] + r.take(lengthAndKind>>3)
		r.number() // of the update
		switch kind := lengthAndKind & 7; kind {
		case deletion:
			delete(commits, name)
		case plain, peeled:
			commits[name] = hex.EncodeToString([]byte(r.take(hashSize)))
			r.take((kind - plain) * hashSize)
		case symbolic:
			r.take(r.number())
		}
	}
}

func (r *refRecords) take(length int) string {
	taken := r.rest[:min(length, len(r.rest))]
	r.rest = r.rest[len(taken):]
	return taken
}

// number reads git's variable-length integer.
func (r *refRecords) number() int {
	const longest = 8
	n := -1
	for range longest {
		b := bigEndian(r.take(1))
		n = (n+1)<<7 | b&0x7f
		if b&0x80 == 0 {
			break
		}
	}
	return n
}
