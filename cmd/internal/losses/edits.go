package losses

import (
	"path"
	"slices"

	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/journal"
)

// countEdits returns how many files entries left created or changed, outside .git and caches.
func countEdits(client *daemon.Client, entries []journal.Entry) (count int) {
	edited := map[string]bool{}
	for i := range entries {
		switch e := &entries[i]; {
		case e.IsDir() || e.Has(journal.Touch):
		case e.Deletes():
			delete(edited, e.Path)
		default:
			if edited[e.Path] = true; e.Op == journal.Rename && !e.Has(journal.Exchange) {
				delete(edited, e.From)
			}
		}
	}
	caches := cacheFolders{client, map[string]bool{".": false}}
	for file := range edited {
		if _, inGit := journal.InGit(file); !inGit && !journal.Rebuildable(file) && !journal.SwapFile(file) && !caches.has(path.Dir(file)) {
			count++
		}
	}
	return count
}

// cacheFolders finds the folders at or below a cache marker. Entries that create files do not say.
type cacheFolders struct {
	client *daemon.Client
	known  map[string]bool
}

func (c cacheFolders) has(dir string) bool {
	if _, ok := c.known[dir]; !ok {
		c.known[dir] = c.has(path.Dir(dir)) || slices.ContainsFunc(journal.CacheMarkers(), func(marker string) bool {
			_, exists := lookAt(c.client, dir+"/"+marker)
			return exists
		})
	}
	return c.known[dir]
}
