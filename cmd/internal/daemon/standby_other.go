//go:build !linux

package daemon

// StandBy says that this system cannot mount.
func StandBy(string) error { return errNeedsLinux }

func (*server) noteRun(int, *runArgument) {}
