package losses

import (
	"bytes"
	"hash/maphash"
	"slices"
)

// Files are compared by their substance, which leaves out what a formatter changes: white space,
// quotes, brackets, commas and semicolons.
var layout = byteSet(" \t\r\n\v\f\"'`()[]{},;")

// control are the bytes that no line of text has.
var control = byteSet("\x00\x01\x02\x03\x04\x05\x06\x07\x0e\x0f\x10\x11\x12\x13\x14\x15\x16\x17\x18\x19")

func byteSet(members string) (set [256]bool) {
	for _, b := range []byte(members) {
		set[b] = true
	}
	return set
}

func isText(content []byte) bool { return bytes.IndexByte(content, 0) < 0 }

// amount is how much a file holds.
type amount struct{ substance, lines int64 }

// amountIn counts the lines that are text, or without asText the bytes that are not zero. So a part
// of a file that has been wiped counts for nothing, though the file keeps its size.
func amountIn(content []byte, asText bool) (a amount) {
	if !asText {
		return amount{substance: int64(len(content) - bytes.Count(content, []byte{0}))}
	}
	for line := range bytes.Lines(content) {
		substance, damaged := int64(0), false
		for _, b := range line {
			damaged = damaged || control[b]
			if !layout[b] {
				substance++
			}
		}
		if !damaged && substance > 0 {
			a.substance, a.lines = a.substance+substance, a.lines+1
		}
	}
	return a
}

func (a amount) times(factor float64) amount {
	return amount{int64(float64(a.substance) * factor), int64(float64(a.lines) * factor)}
}

func overAThirdLess(before, after int64) bool { return 3*after < 2*before }

// shrinksTo reports whether after is over a third smaller, in substance or in lines. Lines that have
// only been joined, as in a rewrite of about the same size, are not lost.
func (a amount) shrinksTo(after amount) bool {
	aboutTheSame := 10*after.substance >= 9*a.substance
	return overAThirdLess(a.substance, after.substance) || overAThirdLess(a.lines, after.lines) && !aboutTheSame
}

// barelyChanged reports whether after has nine tenths of before: at its two ends, or in one piece. That
// settles most edits quickly.
func barelyChanged(before, after []byte) bool {
	common, start, end := min(len(before), len(after)), 0, 0
	for start < common && before[start] == after[start] {
		start++
	}
	for start+end < common && before[len(before)-1-end] == after[len(after)-1-end] {
		end++
	}
	margin := len(before) / 20
	return 10*(start+end) >= 9*len(before) || bytes.Contains(after, before[margin:len(before)-margin])
}

func appendSubstance(to, content []byte) []byte {
	for _, b := range content {
		if !layout[b] {
			to = append(to, b)
		}
	}
	return to
}

func onlyReformatted(before, after []byte) bool {
	return bytes.Equal(appendSubstance(nil, before), appendSubstance(nil, after))
}

// survivingShare returns how much of the substance of before is also in after, from 0 to 1. It compares
// lines, in any order, cut again at commas and semicolons so that minified and binary files have pieces too.
func survivingShare(before, after []byte) float64 {
	const typicalPiece = 24
	seed, available := maphash.MakeSeed(), make(map[uint64]int32, len(after)/typicalPiece)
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

func eachPiece(content []byte, visit func(substance []byte)) {
	var piece []byte
	for _, b := range content {
		if b == '\n' || b == ',' || b == ';' {
			visit(piece)
			piece = piece[:0]
		} else if !layout[b] {
			piece = append(piece, b)
		}
	}
	visit(piece)
}

// changedLines counts the lines that only before has, and those that only after has.
func changedLines(before, after []byte) (removed, added int) {
	seed, balance := maphash.MakeSeed(), map[uint64]int{}
	for line := range bytes.Lines(before) {
		balance[maphash.Bytes(seed, bytes.TrimRight(line, "\n"))]++
	}
	for line := range bytes.Lines(after) {
		balance[maphash.Bytes(seed, bytes.TrimRight(line, "\n"))]--
	}
	for _, n := range balance {
		removed, added = removed+max(n, 0), added+max(-n, 0)
	}
	return removed, added
}

// compiled reports whether content begins as a compiler's output does: ELF, Mach-O, a Java class,
// WebAssembly, a static library or a Windows program.
func compiled(content []byte) bool {
	return slices.ContainsFunc([]string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe", "\x00asm", "!<arch>\n", "MZ\x90\x00"},
		func(magic string) bool { return bytes.HasPrefix(content, []byte(magic)) })
}
