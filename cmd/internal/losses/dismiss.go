package losses

import (
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
)

// Dismissed reports whether the user has closed v's loss as intended.
func (v *Version) Dismissed() bool { return v.Has(journal.Dismissed) }

// Dismiss closes the losses among versions as intended, and returns those that are not folders.
func Dismiss(client *project.Client, versions []*Version) ([]*Version, error) {
	versions = filter(versions, func(v *Version) bool { return v.Open() || v.NotKept() })
	ids := make([]uint64, len(versions))
	for i, v := range versions {
		ids[i] = v.ID
	}
	return filter(versions, func(v *Version) bool { return !v.IsDir() }), client.Dismiss(ids)
}
