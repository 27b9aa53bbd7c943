//go:build !linux

package cli

import "time"

// lossesSince has nothing to tell where nothing can be mounted.
func lossesSince(string, time.Time) (string, error) { return "", nil }
