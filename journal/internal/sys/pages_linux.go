package sys

import "golang.org/x/sys/unix"

// ReleasePages takes a shared mapping's pages out of the process's memory. They stay in the
// kernel's cache, and come back when they are read.
func ReleasePages(address uintptr, length int64) {
	_, _, _ = unix.Syscall(unix.SYS_MADVISE, address, uintptr(length), unix.MADV_DONTNEED) // or they stay
}
