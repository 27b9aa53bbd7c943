//go:build !linux

package sys

import "os"

// NextData takes all of a file for data. macOS reports holes where there are data, which is why
// GNU cp does not ask it either.
func NextData(_ *os.File, offset, size int64) (start, end int64) { return offset, size }

// Flush readies a new file for SyncFlushed, by handing its bytes to the drive.
func Flush(file *os.File) error { return flush(file) }

// SyncFlushed makes durable the files in a folder that have had their Flush, with their names.
func SyncFlushed(dir int, _ []string) error { return SyncFolder(dir) }

// Unopened reports false, since only Linux can tell that nothing else has a file open.
func Unopened(*os.File) bool { return false }

// Shared returns nothing, since only Linux says which stretches of the disk clones share.
func Shared(*os.File) []Extent { return nil }
