package losses

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"slices"
)

// survivingShare returns how much of before is also in after, from 0 to 1. It compares lines, cut
// again at commas and semicolons so that minified and binary files have pieces too. Order and
// indentation do not count.
func survivingShare(before, after []byte) float64 {
	const typicalPiece = 24
	seed, available := maphash.MakeSeed(), make(map[uint64]int, len(after)/typicalPiece)
	eachPiece(after, func(piece []byte) { available[maphash.Bytes(seed, piece)]++ })
	total, kept := 0, 0
	eachPiece(before, func(piece []byte) {
		total += len(piece)
		if key := maphash.Bytes(seed, piece); available[key] > 0 {
			available[key]--
			kept += len(piece)
		}
	})
	if total == 0 {
		return 1
	}
	return float64(kept) / float64(total)
}

func eachPiece(content []byte, visit func([]byte)) {
	start := 0
	for i, b := range content {
		if b == '\n' || b == ',' || b == ';' {
			visit(bytes.TrimSpace(content[start:i]))
			start = i + 1
		}
	}
	visit(bytes.TrimSpace(content[start:]))
}

// survivingPages compares the pages in use in two versions of a SQLite database, in which deleted
// rows leave their bytes behind. It is 1 for other files.
func survivingPages(before, after []byte) float64 {
	used := func(file []byte) float64 {
		const pages, free, header = 28, 36, 100
		if len(file) < header || !bytes.HasPrefix(file, []byte("SQLite format 3\x00")) {
			return 0
		}
		return float64(binary.BigEndian.Uint32(file[pages:])) - float64(binary.BigEndian.Uint32(file[free:]))
	}
	if used(before) <= 0 || used(after) <= 0 {
		return 1
	}
	return used(after) / used(before)
}

// compiled reports whether content begins as a compiler's output does: ELF, Mach-O, a Java class,
// WebAssembly, a static library or a Windows program.
func compiled(content []byte) bool {
	return slices.ContainsFunc([]string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe", "\x00asm", "!<arch>\n", "MZ\x90\x00"},
		func(magic string) bool { return bytes.HasPrefix(content, []byte(magic)) })
}
