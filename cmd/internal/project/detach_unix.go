//go:build unix

package project

import "syscall"

// detached makes a process outlive its starter's terminal and process group.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
