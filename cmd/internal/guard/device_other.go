//go:build !linux

package guard

import "io/fs"

// device tells a keepfs mount from the folder beneath it, and only Linux has such mounts.
func device(fs.FileInfo) uint64 { return 0 }
