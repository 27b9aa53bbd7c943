package checkpoint

import (
	"errors"

	"github.com/keepfs/keepfs/journal"
)

// A checkpoint neither reads a file nor looks into a folder that is only in the cloud, since that would
// download it. What was copied before the system moved it there stays in the private copy.

var errInCloud = errors.New("only in the cloud")

// infoOf is replaced by tests, which have no cloud.
var infoOf = journal.Location.Info

// cloudFolder returns the node for a folder that is only in the cloud. Whether a new one is generated
// is left open, since only the names in it could tell.
func (s *scanner) cloudFolder(at journal.Location, path string, info *journal.Info, was *node, role role) *node {
	if was != nil && was.isDir() && (was.role == output || was.incomplete()) {
		return was
	}
	return s.folder(at, path, info, was, role)
}
