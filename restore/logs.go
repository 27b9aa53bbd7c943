package restore

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/journal"
)

// isLog leaves out names that are only a number: LevelDB and its like keep their data in those.
func isLog(file string) bool {
	stem, found := strings.CutSuffix(path.Base(file), ".log")
	return found && strings.Trim(stem, "0123456789") != ""
}

// growingLogs returns the logs that entries have only made or appended to, in folders that they have not moved.
func growingLogs(entries []journal.Entry) map[string]bool {
	logs, otherwise := map[string]bool{}, map[string]bool{}
	for i := range entries {
		switch e := &entries[i]; {
		case e.Op == journal.Create || e.Has(journal.Append):
			if e.IsRegular() && isLog(e.Path) {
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

// leadsToLog reports whether path is a log that the undo leaves as it is, or a folder above one.
func (u *undoer) leadsToLog(path string) bool {
	return slices.ContainsFunc(u.goingOn, func(log string) bool { return journal.Under(log, path) })
}
