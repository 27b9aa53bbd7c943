package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/cmd/internal/sandbox"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

func newSupervisorCommand() *cobra.Command {
	return &cobra.Command{
		Use:    sandbox.SupervisorCommand + " FD",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE:   func(_ *cobra.Command, args []string) error { return runSupervisor(args[0]) },
	}
}

func runSupervisor(channel string) error {
	var leases []*daemon.Client
	defer func() {
		for _, lease := range leases {
			_ = lease.Close() // a daemon that has died needs no telling
		}
	}()
	return sandbox.Supervise(channel, func(spec sandbox.Spec) error {
		for _, folder := range spec.Run.Folders {
			client, err := daemon.Open(folder)
			if err == nil {
				leases = append(leases, client)
				err = client.BeginRun(spec.Run, spec.Sandbox != sandbox.Off)
			}
			if err != nil {
				return fmt.Errorf("cannot protect %s, so the command was not run: %w", text.Quote(folder), err)
			}
		}
		return nil
	})
}

func newInitCommand() *cobra.Command {
	return &cobra.Command{
		Use:    sandbox.InitCommand + " FD",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE:   func(_ *cobra.Command, args []string) error { return sandbox.Init(args[0]) },
	}
}
