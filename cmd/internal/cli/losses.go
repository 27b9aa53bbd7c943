package cli

import (
	"time"

	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/cmd/internal/losses"
	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// lossesSince returns the notice of what the mounted project that holds dir has lost since the given time.
func lossesSince(dir string, since time.Time) (notice string, err error) {
	mount, ok := proc.KeepfsMount(physical(dir))
	if !ok {
		return "", nil
	}
	err = withProject(mount.Dir, func(client *daemon.Client) error {
		notice, err = losses.Notice(client, losses.Query{Since: since}, "keepfs")
		return err
	})
	return notice, err
}
