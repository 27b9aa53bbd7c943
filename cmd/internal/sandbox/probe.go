//go:build linux

package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/keepfs/keepfs/cmd/internal/config"
)

// Probe runs a command in a sandbox of the given kind, and checks that it is confined.
func Probe(kind Kind) error {
	// No sandbox lets a command write here, though the user may.
	outside := filepath.Join(config.StateDir(), fmt.Sprintf("probe-%d", os.Getpid()))
	defer func() { _ = os.Remove(outside) }()
	return probe(kind, `! echo > "$0"`, outside, "it starts, but did not stop a write outside the project")
}

// ProbeNesting checks that an agent can start a bubblewrap of its own inside ours.
func ProbeNesting() error {
	return probe(Bwrap, `"$0" --unshare-pid --unshare-net --ro-bind / / --proc /proc true`, "bwrap", "an agent's own bubblewrap sandbox cannot start inside it")
}

func probe(kind Kind, script, argument, failure string) error {
	job, err := Start(Spec{
		Argv: []string{"/bin/sh", "-c", "exec 2>/dev/null; " + script, argument}, Env: os.Environ(), Dir: "/", Sandbox: kind,
	})
	if err != nil {
		return err
	}
	outcome := job.Wait()
	job.Close()
	job.DieIfInterrupted()
	switch {
	case len(outcome.Refusals) > 0:
		return errors.New(outcome.Refusals[0].Reason)
	case outcome.Problem != "":
		return errors.New(outcome.Problem)
	case outcome.Status != 0:
		return errors.New(failure)
	}
	return nil
}
