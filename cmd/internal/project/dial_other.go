//go:build !linux

package project

// Dial finds no mount, since only Linux has them.
func Dial(string) (*Client, error) { return nil, ErrNotMounted }

func askDisk(string) {}
