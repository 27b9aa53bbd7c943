package guard

import (
	"io/fs"
	"syscall"
)

func device(info fs.FileInfo) uint64 { return uint64(info.Sys().(*syscall.Stat_t).Dev) }
