//go:build linux

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// call is one change to a folder. Many have no shell tool, so the test binary makes them itself.
type call struct {
	Op           string
	Path, Other  string
	Offset, Size int64
	Mode         uint32
	Seed         byte // of the bytes written
}

func (c call) String() string {
	return fmt.Sprintf("%s %s %s offset=%d size=%d mode=%o", c.Op, c.Path, c.Other, c.Offset, c.Size, c.Mode)
}

// event makes calls in a process of their own, and returns how each went.
func (w *world) event(calls ...call) string {
	w.Helper()
	self, err := os.Executable()
	list, jsonErr := json.Marshal(calls)
	w.must(err, jsonErr)
	return w.expect(0, "timeout", "-sKILL", "30", "env", stageVariable+"=calls", self, string(list)).stdout
}

// runCalls is the other end of event.
func runCalls(list string) error {
	var calls []call
	err := json.Unmarshal([]byte(list), &calls)
	for _, c := range calls {
		fmt.Print(c.outcomeIn("."))
	}
	return err
}

func (c call) outcomeIn(dir string) string {
	err := c.makeIn(dir)
	if errno, ok := errors.AsType[unix.Errno](err); ok {
		err = errno
	}
	return fmt.Sprintln(err)
}

func (c call) makeIn(dir string) error {
	path, other := filepath.Join(dir, c.Path), filepath.Join(dir, c.Other)
	switch c.Op {
	case "mkdir":
		return os.Mkdir(path, 0o755)
	case "symlink":
		return os.Symlink(c.Other, path)
	case "link":
		return os.Link(path, other)
	case "rename":
		return unix.Rename(path, other)
	case "exchange":
		return unix.Renameat2(unix.AT_FDCWD, path, unix.AT_FDCWD, other, unix.RENAME_EXCHANGE)
	case "remove":
		return os.Remove(path)
	case "remove-all":
		return removeInOrder(path)
	case "chmod":
		return unix.Chmod(path, c.Mode)
	case "touch":
		return os.Chtimes(path, time.Time{}, time.Unix(c.Offset, 0))
	case "truncate":
		return os.Truncate(path, c.Size)
	}
	flags := map[string]int{"create": os.O_CREATE | os.O_TRUNC, "append": os.O_APPEND}[c.Op]
	file, err := os.OpenFile(path, flags|os.O_RDWR|unix.O_NOFOLLOW, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(c.change(file, other), file.Close())
}

func (c call) change(file *os.File, other string) error {
	data, fd := make([]byte, c.Size), int(file.Fd())
	_, _ = rand.NewChaCha8([32]byte{c.Seed}).Read(data)
	switch c.Op {
	case "write":
		_, err := file.WriteAt(data, c.Offset)
		return err
	case "punch":
		return unix.Fallocate(fd, unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, c.Offset, c.Size)
	case "allocate":
		return unix.Fallocate(fd, 0, c.Offset, c.Size)
	case "mmap", "mmap-over":
		info, err := file.Stat()
		if err != nil || info.Size() == 0 {
			return err
		}
		mapped, err := unix.Mmap(fd, 0, int(info.Size()), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
		if err != nil {
			return err
		}
		copy(mapped[c.Offset%info.Size():], data)
		if c.Op == "mmap-over" { // writes back while the process's memory map is locked against /proc
			_, err := unix.MmapPtr(-1, 0, unsafe.Pointer(&mapped[0]), uintptr(len(mapped)), unix.PROT_NONE, unix.MAP_FIXED|unix.MAP_PRIVATE|unix.MAP_ANON)
			return err
		}
		return unix.Munmap(mapped)
	case "copy-range":
		from, err := os.Open(other)
		if err != nil {
			return err
		}
		defer from.Close()
		_, err = unix.CopyFileRange(int(from.Fd()), nil, fd, &c.Offset, int(c.Size), 0)
		return err
	}
	_, err := file.Write(data)
	return err
}

// removeInOrder is rm -r, but stops at the same file on every filesystem if it fails.
func removeInOrder(path string) error {
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		entries, err := os.ReadDir(path)
		for i := 0; i < len(entries) && err == nil; i++ {
			err = removeInOrder(filepath.Join(path, entries[i].Name()))
		}
		if err != nil {
			return err
		}
	}
	return os.Remove(path)
}
