package project

import (
	"fmt"

	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

// lackOfRoom tells the user of the files among exposed that a checkpoint of dir had no room for, or is "".
func lackOfRoom(dir string, exposed []Exposure) string {
	var paths []string
	for _, exposure := range exposed {
		if exposure.Wants > 0 {
			paths = append(paths, exposure.Path)
		}
	}
	if len(paths) == 0 {
		return ""
	}
	return fmt.Sprintf("there is no room to keep %s of %s, which %s NOT protected now: %s\n"+
		"The disk is nearly full, or the copies have reached their limit. To see what takes the space: %s status",
		text.Count(len(paths), "file"), text.Quote(dir), isOrAre(len(paths)), text.Some(paths, 3), KeepfsFor(dir))
}

func isOrAre(count int) string {
	if count == 1 {
		return "is"
	}
	return "are"
}

var getCrowding = newMethod("crowding", func(s *conversation, _ none) (journal.Crowding, error) { return s.archive.Crowding() })

// crowding tells the user that a mount's versions are filling the disk, or is "". A mount keeps every
// deletion, so nothing else would say so before programs fail to write.
func (c *Client) crowding() string {
	crowding, err := getCrowding.call(c, false)
	if err != nil || crowding.Stored == 0 {
		return ""
	}
	return fmt.Sprintf("the disk has only %s of space left, and the kept versions of %s take %s. Deleting files there frees nothing.\n"+
		"To see what could go: %s prune --max-size %dKiB --dry-run",
		text.Size(crowding.Free), text.Quote(c.Dir), text.Size(crowding.Stored), KeepfsFor(c.Dir), crowding.Stored/2>>10)
}
