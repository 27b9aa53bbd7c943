package run

import (
	"fmt"

	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/sandbox"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// Supervise is the supervisor process, which leases the mounts until the command's last descendant has gone.
func Supervise(channel string) error {
	var leases []*project.Client
	defer func() {
		for _, lease := range leases {
			_ = lease.Close() // a daemon that has died needs no telling
		}
	}()
	return sandbox.Supervise(channel, func(spec sandbox.Spec) (daemons []int, err error) {
		for _, dir := range spec.Mounted {
			client, err := project.Open(dir)
			var info project.Info
			if err == nil {
				leases = append(leases, client)
				err = client.BeginRun(spec.Run, spec.Sandbox != sandbox.Off)
			}
			if err == nil {
				info, err = client.Info()
			}
			if err != nil {
				return nil, fmt.Errorf("cannot protect %s, so the command was not run: %w", text.Quote(dir), err)
			}
			daemons = append(daemons, info.PID)
		}
		return daemons, nil
	})
}
