//go:build !linux

package run

import "os"

func openMount(dir string) (*os.File, error) { return os.Open(dir) }

func allowsOthers(string) bool { return false }

func currentPath(*os.File) (string, bool) { return "", false }

func clearIfDead(string) bool { return false }
