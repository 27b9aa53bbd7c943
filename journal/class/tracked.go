package class

import (
	"bytes"
	"strings"
)

// MayTrack reports whether git may track a file in folder, for where git cannot be asked. It looks
// for the folder's name in the indexes above it, which read returns, and errs towards true.
func MayTrack(read func(file string) []byte, folder string) bool {
	const abbreviated = "DIRC\x00\x00\x00\x04" // this version does not spell paths out
	for above, rest := "", folder+"/"; rest != ""; {
		index := read(join(above, ".git/index"))
		if bytes.Contains(index, []byte(rest)) || bytes.HasPrefix(index, []byte(abbreviated)) {
			return true
		}
		name, below, _ := strings.Cut(rest, "/")
		above, rest = join(above, name), below
	}
	return false
}
