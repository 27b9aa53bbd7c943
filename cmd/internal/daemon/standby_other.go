//go:build !linux

package daemon

import "github.com/keepfs/keepfs/cmd/internal/project"

// StandBy says that this system cannot mount.
func StandBy(string) error { return errNeedsLinux }

func (*server) noteRun(int, *project.Lease) {}
