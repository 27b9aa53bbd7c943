package losses

import (
	"cmp"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/journal"
)

// gitsOwnState reports whether e is git switching branches, or tidying up after a merge or a rebase.
func gitsOwnState(e *journal.Entry) bool {
	name, inGit := journal.InGit(e.Path)
	if !inGit || strings.Contains(name, "refs/") {
		return false
	}
	base := path.Base(name)
	return name != "logs/HEAD" && base == "HEAD" && e.Op == journal.Replace ||
		strings.HasSuffix(base, "_HEAD") || strings.HasPrefix(base, "MERGE_") || base == "AUTO_MERGE" || base == "COMMIT_EDITMSG" ||
		slices.Contains([]string{"rebase-merge", "rebase-apply", "sequencer"}, path.Base(path.Dir(name)))
}

// movesBranch reports whether e points a branch elsewhere, which git's reflog remembers.
func movesBranch(e *journal.Entry) bool {
	name, _ := journal.InGit(e.Path)
	return e.Op == journal.Replace && strings.HasPrefix(name, "refs/heads/")
}

// reflog is what entries added to the logs of git's HEADs.
type reflog struct {
	commits     int
	formerHeads []string
}

func reflogs(client *daemon.Client, entries []journal.Entry) reflog {
	var found reflog
	seen := map[string]bool{}
	for _, e := range entries {
		name, _ := journal.InGit("/" + e.Path)
		if !strings.HasSuffix(cmp.Or(name, e.Path), "logs/HEAD") || seen[e.Path] || !e.Has(journal.Append) && e.Op != journal.Create {
			continue
		}
		seen[e.Path] = true
		now, _ := lookAt(client, e.Path)
		content, _ := io.ReadAll(client.Read(journal.Source{Live: e.Path, Size: now.Size})) // what cannot be read counts for nothing
		for line := range strings.Lines(string(content[min(e.Size, int64(len(content))):])) {
			if former, _, _ := strings.Cut(line, " "); strings.Trim(former, "0") != "" && len(found.formerHeads) < 4 {
				found.formerHeads = append(found.formerHeads, former)
			}
			if _, action, _ := strings.Cut(line, "\t"); makesCommit(action) {
				found.commits++
			}
		}
	}
	return found
}

// makesCommit reports whether a reflog's message is that of a new commit.
func makesCommit(message string) bool {
	action, detail, _ := strings.Cut(message, ": ")
	verb, _, _ := strings.Cut(action, " ")
	return slices.Contains([]string{"commit", "revert", "cherry-pick", "am"}, verb) || strings.HasPrefix(detail, "Merge made by")
}
