package inuse

import (
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/windows"
)

// processIDsUsingFile is the class FileProcessIdsUsingFileInformation. Where a disk does not answer
// it, Windows itself refuses to move a file that SQLite has open.
const processIDsUsingFile = 47

func find(files []*os.File) (pid int, name string, open bool) {
	for _, file := range files {
		var users struct {
			count uint32
			ids   [1024]uintptr
		}
		var status windows.IO_STATUS_BLOCK
		if windows.NtQueryInformationFile(windows.Handle(file.Fd()), &status, (*byte)(unsafe.Pointer(&users)), uint32(unsafe.Sizeof(users)), processIDsUsingFile) != nil {
			continue
		}
		for _, id := range users.ids[:min(int(users.count), len(users.ids))] {
			if int(id) != os.Getpid() {
				return int(id), nameOf(uint32(id)), true
			}
		}
	}
	return 0, "", false
}

func nameOf(pid uint32) string {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, pid)
	if err != nil {
		return ""
	}
	defer windows.CloseHandle(process) //nolint:errcheck // it was only read
	path := make([]uint16, windows.MAX_LONG_PATH)
	length := uint32(len(path))
	if windows.QueryFullProcessImageName(process, 0, &path[0], &length) != nil {
		return ""
	}
	return filepath.Base(windows.UTF16ToString(path[:length]))
}
