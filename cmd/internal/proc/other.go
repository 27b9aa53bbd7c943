//go:build !linux

package proc

// ReadMounts finds no mounts.
func ReadMounts() ([]Mount, error) { return nil, nil }

// GroupOf finds no process group.
func GroupOf(int) int { return -1 }

// Device finds no device.
func Device(string) string { return "" }

// Beneath finds no processes.
func Beneath(string, string, bool) Users { return nil }

// Daemon finds no process.
func Daemon(Mount) (Process, bool) { return Process{}, false }
