package class

import (
	"path"
	"strings"
)

// Noise reports whether file is a tool's own business: an editor's swap file, or one of git's
// locks or notes of work in hand.
func (t *Tree) Noise(file string) bool {
	part := t.Git(file).Part
	return part == Lock || part == State || part == None && Swap(file)
}

// Swap reports whether an editor makes and removes files of this name as it works.
func Swap(file string) bool { return len(SwapFor(file)) > 0 }

// SwapFor returns the paths of the files for which an editor may have made the swap file.
func SwapFor(file string) []string {
	folder, name := path.Split(file)
	switch extension := path.Ext(name); extension {
	case ".swp", ".swo", ".swn", ".swx", ".swpx", ".kate-swp":
		// Vim adds no second dot to a name that has one in front.
		if stem := strings.TrimSuffix(name, extension); name[0] == '.' || extension == ".kate-swp" {
			return []string{folder + stem, folder + strings.TrimPrefix(stem, ".")}
		}
	}
	for _, around := range [...][2]string{{".~lock.", "#"}, {".#", ""}, {"#", "#"}, {"", "~"}, {"", "___jb_tmp___"}, {"", "___jb_old___"}} {
		rest, begins := strings.CutPrefix(name, around[0])
		edited, ends := strings.CutSuffix(rest, around[1])
		if begins && ends && edited != "" {
			return []string{folder + edited}
		}
	}
	return nil
}
