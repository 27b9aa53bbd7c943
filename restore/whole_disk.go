package restore

import (
	"path"

	"github.com/keepfs/keepfs/journal"
)

// recorded is where the log has entries.
type recorded struct {
	folders map[string]bool     // that have entries of their own
	leads   map[string][]string // by folder: the names on the way to entries
}

// leadsIn returns the only names that count in dir, if the project is the whole disk and dir is
// merely on the way to what it has recorded. No rewind or search may walk all of that.
func (d *disk) leadsIn(dir *file) (names []string, only bool) {
	if archive := d.project.archive; archive == nil || !archive.WholeDisk() || !dir.IsDir() {
		return nil, false
	}
	if d.recorded == nil {
		entries, err := d.project.Entries(journal.Query{})
		if d.recorded = recordedBy(entries); d.err == nil {
			d.err = err
		}
	}
	for folder := dir.path; folder != ""; folder = parentOf(folder) {
		if d.recorded.folders[folder] {
			return nil, false
		}
	}
	return d.recorded.leads[dir.path], true
}

func recordedBy(entries []journal.Entry) *recorded {
	r := &recorded{map[string]bool{}, map[string][]string{}}
	seen := map[string]bool{"": true}
	for i := range entries {
		for _, file := range []string{entries[i].Path, entries[i].From} {
			r.folders[file] = r.folders[file] || entries[i].IsDir() && entries[i].Op != journal.Chmod
			for ; !seen[file]; file = parentOf(file) {
				seen[file], r.leads[parentOf(file)] = true, append(r.leads[parentOf(file)], path.Base(file))
			}
		}
	}
	return r
}
