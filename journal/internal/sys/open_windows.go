package sys

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Files are opened by NT's own call, relative to a folder's handle. It knows no limit of 260
// characters, and takes "nul", "con" and names that end in a dot for the plain names that they are.

const (
	// OpenFilesMove says that being open keeps no file from being replaced, and no folder from moving.
	OpenFilesMove = false
	// LocksFolders says that Lock takes a folder too.
	LocksFolders = false
	// FoldersHaveModes says that Stat shows what Chmod gave a folder.
	FoldersHaveModes = false

	// ForLookup opens a folder only to name what is in it.
	ForLookup = 1 << 29
	// ForListing opens a folder for Names.
	ForListing = 1 << 30
	// ForSyncing opens a file that is only to be synced.
	ForSyncing = os.O_WRONLY

	// Our own handles hinder no other program.
	shareAll = windows.FILE_SHARE_READ | windows.FILE_SHARE_WRITE | windows.FILE_SHARE_DELETE
)

var (
	errInUse   = errors.New("another program has it open")
	errBadName = errors.New("that name is not allowed on Windows")
)

// translate turns an error of Windows into the one that Unix would give.
func translate(err error) error {
	if status, ok := errors.AsType[windows.NTStatus](err); ok {
		switch status {
		case windows.STATUS_DELETE_PENDING:
			return syscall.ENOENT
		case windows.STATUS_FILE_IS_A_DIRECTORY:
			return syscall.EISDIR
		}
		err = status.Errno()
	}
	errno, _ := errors.AsType[syscall.Errno](err)
	switch errno {
	case windows.ERROR_PATH_NOT_FOUND, windows.ERROR_DIRECTORY:
		return syscall.ENOENT
	case windows.ERROR_ALREADY_EXISTS, windows.ERROR_FILE_EXISTS:
		return syscall.EEXIST
	case windows.ERROR_DIR_NOT_EMPTY:
		return syscall.ENOTEMPTY
	case windows.ERROR_ACCESS_DENIED:
		return syscall.EACCES
	case windows.ERROR_WRITE_PROTECT:
		return syscall.EROFS
	case windows.ERROR_NOT_SAME_DEVICE:
		return syscall.EXDEV
	case windows.ERROR_LOCK_VIOLATION:
		return syscall.EWOULDBLOCK
	case windows.ERROR_SHARING_VIOLATION:
		return errInUse
	case windows.ERROR_INVALID_NAME:
		return errBadName
	}
	return err
}

// patiently tries again while a file is in use: virus scanners open each new one for a moment.
func patiently(try func() error) error {
	for wait := 5 * time.Millisecond; ; wait *= 2 {
		if err := translate(try()); !errors.Is(err, errInUse) || wait > 100*time.Millisecond {
			return err
		}
		time.Sleep(wait)
	}
}

// persistently is patiently for a rename, which is denied while a file in the folder, or the one to
// be replaced, is open. It waits as long as Go's own tools do.
func persistently(rename func() error) error {
	giveUp := time.Now().Add(2 * time.Second)
	for wait := time.Millisecond; ; wait = min(2*wait, 100*time.Millisecond) {
		err := rename()
		if mayBeOpen := errors.Is(err, syscall.EACCES) || errors.Is(err, errInUse); !mayBeOpen || time.Now().After(giveUp) {
			return err
		}
		time.Sleep(wait)
	}
}

// checkName refuses what Windows would read as a path, a drive or a file's second stream.
func checkName(name string) error {
	if name == ".." || strings.ContainsAny(name, "\\/:\x00") {
		return errBadName
	}
	return nil
}

func create(dir int, name string, access, disposition, options uint32) (windows.Handle, error) {
	if name == "." {
		name = ""
	}
	if err := checkName(name); err != nil {
		return windows.InvalidHandle, err
	}
	wide, _ := syscall.UTF16FromString(name) // unlike windows's own, it keeps unpaired surrogates
	length := uint16(2 * (len(wide) - 1))
	object := windows.OBJECT_ATTRIBUTES{
		RootDirectory: windows.Handle(dir), Attributes: windows.OBJ_CASE_INSENSITIVE,
		ObjectName: &windows.NTUnicodeString{Length: length, MaximumLength: length, Buffer: &wide[0]},
	}
	object.Length = uint32(unsafe.Sizeof(object))
	handle := windows.InvalidHandle
	err := patiently(func() error {
		return windows.NtCreateFile(&handle, access|windows.SYNCHRONIZE|windows.FILE_READ_ATTRIBUTES, &object, new(windows.IO_STATUS_BLOCK), nil,
			windows.FILE_ATTRIBUTE_NORMAL, shareAll, disposition, options|windows.FILE_SYNCHRONOUS_IO_NONALERT|windows.FILE_OPEN_FOR_BACKUP_INTENT, 0, 0)
	})
	return handle, err
}

// with runs use on a handle of the file itself, even if it is a link.
func with(dir int, name string, access uint32, use func(windows.Handle) error) error {
	handle, err := create(dir, name, access, windows.FILE_OPEN, windows.FILE_OPEN_REPARSE_POINT)
	if errors.Is(err, errBadName) {
		return syscall.ENOENT
	} else if err != nil {
		return err
	}
	defer Close(int(handle))
	return translate(use(handle))
}

// Open opens a file.
func Open(dir int, name string, flags int) (int, error) {
	access, options := uint32(windows.FILE_GENERIC_READ), uint32(windows.FILE_NON_DIRECTORY_FILE)
	switch {
	case flags&ForLookup != 0:
		access, options = windows.FILE_TRAVERSE, windows.FILE_DIRECTORY_FILE
	case flags&ForListing != 0:
		access, options = windows.FILE_TRAVERSE|windows.FILE_LIST_DIRECTORY, windows.FILE_DIRECTORY_FILE
	case flags&(os.O_WRONLY|os.O_RDWR) != 0:
		access |= windows.FILE_GENERIC_WRITE
	}
	disposition := uint32(windows.FILE_OPEN)
	switch {
	case flags&os.O_EXCL != 0:
		disposition = windows.FILE_CREATE
	case flags&os.O_CREATE != 0 && flags&os.O_TRUNC != 0:
		disposition = windows.FILE_OVERWRITE_IF
	case flags&os.O_CREATE != 0:
		disposition = windows.FILE_OPEN_IF
	case flags&os.O_TRUNC != 0:
		disposition = windows.FILE_OVERWRITE
	}
	handle, err := create(dir, name, access, disposition, options|windows.FILE_OPEN_REPARSE_POINT)
	if err != nil {
		return -1, err
	}
	tag, err := reparseTag(handle)
	if err == nil && tag == 0 {
		return int(handle), nil
	}
	Close(int(handle))
	if err != nil {
		return -1, translate(err)
	}
	if isLink(tag) {
		return -1, syscall.ELOOP
	}
	// The bytes of a file in OneDrive, or of a deduplicated one, come by way of its driver.
	handle, err = create(dir, name, access, windows.FILE_OPEN, options)
	return int(handle), err
}

// OpenBeneath opens path below root, however long it is. "" is root itself.
func OpenBeneath(root int, path string, flags int) (int, error) {
	name, rest, nested := strings.Cut(path, "/")
	if !nested {
		return Open(root, name, flags)
	}
	dir, err := Open(root, name, ForLookup)
	if err != nil {
		return -1, err
	}
	defer Close(dir)
	return OpenBeneath(dir, rest, flags)
}

// OpenFolder opens the folder at path for listing. It alone follows links.
func OpenFolder(path string) (int, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return -1, err
	}
	if !strings.HasPrefix(path, `\\`) {
		path = `\\?\` + path
	} else if !strings.HasPrefix(path, `\\?\`) && !strings.HasPrefix(path, `\\.\`) {
		path = `\\?\UNC` + path[1:]
	}
	wide, err := syscall.UTF16PtrFromString(path)
	if err != nil {
		return -1, err
	}
	handle, err := windows.CreateFile(wide, windows.FILE_GENERIC_READ, shareAll, nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
	if err != nil {
		return -1, translate(err)
	}
	if info, err := describe(handle); err != nil || info.Mode&syscall.S_IFMT != syscall.S_IFDIR {
		Close(int(handle))
		return -1, syscall.ENOTDIR
	}
	return int(handle), nil
}

// Close closes a descriptor through which nothing was written.
func Close(fd int) { _ = windows.CloseHandle(windows.Handle(fd)) }

// Pin runs use on the file.
func Pin(dir int, name string, use func(dir int, name string) error) error { return use(dir, name) }

// pathOf names a file for the calls that take no handle, in the form that Windows does not rewrite.
func pathOf(dir int, name string) (string, error) {
	if err := checkName(name); err != nil {
		return "", err
	}
	for size := uint32(512); ; {
		buffer := make([]uint16, size)
		n, err := windows.GetFinalPathNameByHandle(windows.Handle(dir), &buffer[0], size, 0)
		if err != nil {
			return "", translate(err)
		}
		if n < size {
			return strings.TrimSuffix(syscall.UTF16ToString(buffer[:n]), `\`) + `\` + name, nil
		}
		size = n + 1
	}
}

func widePathOf(dir int, name string) (*uint16, error) {
	path, err := pathOf(dir, name)
	if err != nil {
		return nil, err
	}
	return syscall.UTF16PtrFromString(path)
}
