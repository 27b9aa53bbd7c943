package restore

import (
	"compress/zlib"
	"encoding/hex"
	"io"
	"maps"
	"slices"
	"strings"
)

// blockHead is the length of a block's kind and size.
const blockHead = 4

// reftableHeader returns the lengths of the header and of the ids in one of git's reftable files,
// or zeros for any other file.
func reftableHeader(table string) (length, hashSize int) {
	const smallest = 24 + 68 // a header and a footer
	switch {
	case len(table) < smallest || !strings.HasPrefix(table, "REFT"):
		return 0, 0
	case table[4] != 2:
		return 24, 20
	case table[24:28] == "s256":
		return 28, 32
	}
	return 28, 20
}

// readReftable applies the refs in a table to commits. It stops at damage.
func readReftable(table string, commits map[string]string) {
	start, hashSize := reftableHeader(table)
	// The first block's length includes the file's header.
	for base := 0; start > 0 && start+blockHead < len(table) && table[start] == 'r'; base = start {
		end := base + bigEndian(table[start+1:start+blockHead])
		if end > len(table) || end < start+blockHead {
			return
		}
		recordsOf(table[start+blockHead:end]).readRefs(hashSize, commits)
		start = len(table) - len(strings.TrimLeft(table[end:], "\x00"))
	}
}

// stashesIn returns the commits in the stash's log, oldest first, as tables leave it.
func stashesIn(tables []string) (stashes []string) {
	const logsFromEnd, largestBlock = 20, 1 << 24
	commits := map[string]string{} // by a key that sorts the newest first
	for _, table := range tables {
		start, hashSize := reftableHeader(table)
		if start == 0 {
			continue
		}
		start = max(start, bigEndian(table[len(table)-logsFromEnd:][:8]))
		for start+blockHead < len(table) && table[start] == 'g' {
			packed := strings.NewReader(table[start+blockHead:])
			unpacker, err := zlib.NewReader(packed)
			if err != nil {
				break
			}
			block, _ := io.ReadAll(io.LimitReader(unpacker, largestBlock)) // damage names no stash
			recordsOf(string(block)).readStashes(hashSize, commits)
			start = len(table) - packed.Len()
		}
	}
	for _, key := range slices.Backward(slices.Sorted(maps.Keys(commits))) {
		stashes = append(stashes, commits[key])
	}
	return stashes
}

func bigEndian(bytes string) (n int) {
	for i := range len(bytes) {
		n = n<<8 | int(bytes[i])
	}
	return n
}

// refRecords are those of one block, in which each name shares a beginning with the one before.
type refRecords struct{ rest string }

// recordsOf leaves out the table of offsets with which a block ends.
func recordsOf(block string) *refRecords {
	const offsetSize = 3
	end := max(len(block)-2, 0)
	return &refRecords{block[:max(end-offsetSize*bigEndian(block[end:]), 0)]}
}

// next reads the beginning of the record after the one called previous.
func (r *refRecords) next(previous string) (name string, kind int) {
	shared, lengthAndKind := r.number(), r.number()
	return previous[:min(shared, len(previous))] + r.take(lengthAndKind>>3), lengthAndKind & 7
}

func (r *refRecords) readStashes(hashSize int, commits map[string]string) {
	const deletion, zoneSize = 0, 2
	for key, kind := "", 0; r.rest != ""; {
		key, kind = r.next(key)
		if kind == deletion {
			delete(commits, key)
			continue
		}
		r.take(hashSize) // the commit before
		commit := r.take(hashSize)
		r.take(r.number()) // name
		r.take(r.number()) // address
		r.number()         // time
		r.take(zoneSize)
		r.take(r.number()) // message
		// An entry without a commit only says that the log exists.
		if strings.HasPrefix(key, Stash+"\x00") && strings.Trim(commit, "\x00") != "" {
			commits[key] = hex.EncodeToString([]byte(commit))
		}
	}
}

func (r *refRecords) readRefs(hashSize int, commits map[string]string) {
	const deletion, plain, peeled, naming = 0, 1, 2, 3
	for name, kind := "", 0; r.rest != ""; {
		name, kind = r.next(name)
		r.number() // of the update
		switch kind {
		case deletion:
			delete(commits, name)
		case plain, peeled:
			commits[name] = hex.EncodeToString([]byte(r.take(hashSize)))
			r.take((kind - plain) * hashSize)
		case naming:
			commits[name] = symbolic + r.take(r.number())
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
