package project

import (
	"syscall"

	"golang.org/x/sys/windows"
)

// detached makes a process outlive its starter's console.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NO_WINDOW | windows.CREATE_NEW_PROCESS_GROUP}
}
