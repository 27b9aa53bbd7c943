//go:build !darwin

package sys

import "os"

// On macOS, fsync stops at the drive's cache, and emptying that is slow. So a run of writes is only
// put in order, and ends in one Drain or SyncFolder. Elsewhere each of these steps is durable itself.

// Fsync hands a file's bytes to the drive, in whose cache they may stay until Drain.
func Fsync(file *os.File) error { return file.Sync() }

// OrderData has a file's bytes reach the disk before anything that is written later.
func OrderData(file *os.File) error { return SyncData(file) }

// OrderFolder is OrderData for the names in a folder.
func OrderFolder(dir int) error { return SyncFolder(dir) }

// Drain makes durable all that has been handed to a folder's drive.
func Drain(int) error { return nil }
