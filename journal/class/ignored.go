package class

import (
	"path"
	"strings"

	"github.com/git-pkgs/gitignore"
)

// IgnoredBy returns a [Tree.Ignored] for where git cannot be asked. It goes by the .gitignore files
// above a folder, which read returns, and so cannot see a file that git was forced to track.
// A folder counts only if it is ignored for its name: the target in an ignored data/ is no build's.
func IgnoredBy(read func(file string) []byte) func(folder string) bool {
	return func(folder string) bool {
		var rules gitignore.Matcher
		above := ""
		for name := range strings.SplitSeq(folder, "/") {
			rules.AddPatterns(read(join(above, ".gitignore")), above)
			above = join(above, name)
		}
		return rules.MatchPath(folder, true) && !rules.MatchPath(path.Join(path.Dir(folder), "any-other-name"), true)
	}
}
