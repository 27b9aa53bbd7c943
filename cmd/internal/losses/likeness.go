package losses

import (
	"bytes"
	"slices"
)

// survivingShare returns how much of before is also in after, from 0 to 1. It compares lines, cut
// again at commas and semicolons so that minified and binary files have pieces too. Order and
// indentation do not count.
func survivingShare(before, after []byte) float64 {
	available := map[string]int{}
	for piece := range bytes.FieldsFuncSeq(after, endsPiece) {
		available[string(bytes.TrimSpace(piece))]++
	}
	total, kept := 0, 0
	for piece := range bytes.FieldsFuncSeq(before, endsPiece) {
		piece = bytes.TrimSpace(piece)
		total += len(piece)
		if available[string(piece)] > 0 {
			available[string(piece)]--
			kept += len(piece)
		}
	}
	if total == 0 {
		return 1
	}
	return float64(kept) / float64(total)
}

func endsPiece(r rune) bool { return r == '\n' || r == ',' || r == ';' }

// compiled reports whether content begins as a compiler's output does: ELF, Mach-O, a Java class,
// WebAssembly, a static library or a Windows program.
func compiled(content []byte) bool {
	return slices.ContainsFunc([]string{"\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe", "\x00asm", "!<arch>\n", "MZ\x90\x00"},
		func(magic string) bool { return bytes.HasPrefix(content, []byte(magic)) })
}
