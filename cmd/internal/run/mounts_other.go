//go:build !linux

package run

import "os"

func openMount(dir string) (*os.File, error) { return os.Open(dir) }

func clearIfDead(string) bool { return false }
