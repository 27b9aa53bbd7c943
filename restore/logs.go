package restore

import (
	"maps"
	"regexp"
	"strings"

	"github.com/keepfs/keepfs/journal"
)

// logName leaves out names that are only a number: LevelDB and its like keep their data in those.
var logName = regexp.MustCompile(`(^|/)[^/]*[^/0-9][^/]*\.log$`)

// growingLogs returns the logs that entries have only made or appended to, in folders that they have not moved.
func growingLogs(entries []journal.Entry) map[string]bool {
	logs, otherwise := map[string]bool{}, map[string]bool{}
	for i := range entries {
		switch e := &entries[i]; {
		case e.Op == journal.Create || e.Has(journal.Append):
			if e.IsRegular() && strings.HasSuffix(e.Path, ".log") && logName.MatchString(e.Path) {
				logs[e.Path] = true
			}
		case e.Op != journal.Chmod || !e.IsDir():
			otherwise[e.Path], otherwise[e.From] = true, true
		}
	}
	maps.DeleteFunc(logs, func(path string, _ bool) bool {
		for path != "" && !otherwise[path] {
			path = parentOf(path)
		}
		return path != ""
	})
	return logs
}
