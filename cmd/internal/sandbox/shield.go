//go:build linux

package sandbox

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// shield keeps this thread's future children from signalling pids (a negative one is a group), or
// all processes at once. A process namespace or Landlock's scope would do so too, but would also hide
// the IDE and the servers that an agent must be able to find and stop.
func shield(pids []int) error {
	// Both are little-endian, so an argument's low half comes first.
	architecture, known := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !known {
		return nil
	}
	const callAt, architectureAt, firstArgumentAt = 0, 4, 16
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	equals := func(value uint32, skipIfSo, skipIfNot int) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K, K: value, Jt: uint8(skipIfSo), Jf: uint8(skipIfNot)}
	}
	allow := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}
	refuse := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)}

	filter := []unix.SockFilter{load(architectureAt), equals(architecture, 1, 0), allow, load(callAt)}
	calls := []uint32{unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO, unix.SYS_PIDFD_OPEN}
	for i, call := range calls {
		filter = append(filter, equals(call, len(calls)-i, 0))
	}
	const everyone = ^uint32(0)
	filter = append(filter, allow, load(firstArgumentAt), equals(everyone, 0, 1), refuse)
	for _, pid := range pids {
		filter = append(filter, equals(uint32(pid), 0, 1), refuse)
	}
	filter = append(filter, allow)

	program := unix.SockFprog{Len: uint16(len(filter)), Filter: &filter[0]}
	// Without the flag, older kernels slow the command down with a defence against Spectre.
	_, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return errno
	}
	return nil
}
