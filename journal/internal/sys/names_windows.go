package sys

import (
	"encoding/binary"
	"errors"
	"os"
	"strings"
	"syscall"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Names lists a folder.
func Names(dir int) ([]string, error) {
	fd, err := Open(dir, "", ForListing)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), "folder")
	defer file.Close()
	return file.Readdirnames(-1)
}

// Mkdir makes a folder.
func Mkdir(dir int, name string) error {
	fd, err := Open(dir, name, ForLookup|os.O_CREATE|os.O_EXCL)
	if err == nil {
		Close(fd)
	}
	return err
}

// Mknod fails: Windows has no FIFOs or devices in its folders.
func Mknod(int, string, uint32, uint64) error { return errors.ErrUnsupported }

// newName is FILE_RENAME_INFORMATION, and FILE_LINK_INFORMATION.
type newName struct {
	flags  uint32 // the older calls read its first byte, as "replace"
	dir    windows.Handle
	length uint32
	name   [256]uint16
}

func giveName(dir int, name string, access, class uint32, toDir int, to string, flags uint32) error {
	if err := checkName(to); err != nil {
		return err
	}
	wide, _ := syscall.UTF16FromString(to) // checkName has refused a NUL
	info := newName{flags: flags, dir: windows.Handle(toDir), length: uint32(2 * (len(wide) - 1))}
	if copy(info.name[:], wide) < len(wide) {
		return syscall.ENAMETOOLONG
	}
	return with(dir, name, access, func(handle windows.Handle) error {
		return windows.NtSetInformationFile(handle, new(windows.IO_STATUS_BLOCK), (*byte)(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)), class)
	})
}

// Link gives a file another name.
func Link(dir int, name string, toDir int, to string) error {
	const fileLinkInformation = 11
	return giveName(dir, name, windows.FILE_WRITE_ATTRIBUTES, fileLinkInformation, toDir, to, 0)
}

// RenameNew renames a file to a name that must not exist.
func RenameNew(dir int, name string, toDir int, to string) error {
	return persistently(func() error { return giveName(dir, name, windows.DELETE, windows.FileRenameInformation, toDir, to, 0) })
}

// Rename renames a file, and replaces what has that name.
func Rename(dir int, name string, toDir int, to string) error {
	rename := func() error {
		// Only the newer call replaces a file that somebody is reading. FAT and wine lack it.
		const fileRenameInformationEx, replace = 65, windows.FILE_RENAME_REPLACE_IF_EXISTS
		if giveName(dir, name, windows.DELETE, fileRenameInformationEx, toDir, to, replace|windows.FILE_RENAME_POSIX_SEMANTICS) == nil {
			return nil
		}
		return giveName(dir, name, windows.DELETE, windows.FileRenameInformation, toDir, to, replace)
	}
	return persistently(func() error { return despiteReadOnly(toDir, to, rename) })
}

// despiteReadOnly runs change, which removes a file: on Unix, a file's own mode does not stop that.
func despiteReadOnly(dir int, name string, change func() error) error {
	err := change()
	if !errors.Is(err, syscall.EACCES) {
		return err
	}
	if info, statErr := Stat(dir, name); statErr != nil || info.Mode&0o200 != 0 || Chmod(dir, name, 0o600) != nil {
		return err
	}
	if err := change(); err != nil {
		return errors.Join(err, Chmod(dir, name, 0o400))
	}
	return nil
}

// Unlink removes anything but a folder. Of a junction it removes only the link.
func Unlink(dir int, name string) error { return remove(dir, name, false) }

// Rmdir removes an empty folder.
func Rmdir(dir int, name string) error { return remove(dir, name, true) }

func remove(dir int, name string, folder bool) error {
	return despiteReadOnly(dir, name, func() error {
		return with(dir, name, windows.DELETE, func(handle windows.Handle) error {
			info, err := describe(handle)
			switch isFolder := info.Mode&syscall.S_IFMT == syscall.S_IFDIR; {
			case err != nil:
				return err
			case isFolder && !folder:
				return syscall.EISDIR
			case folder && !isFolder:
				return syscall.ENOTDIR
			}
			yes := byte(1)
			return windows.SetFileInformationByHandle(handle, windows.FileDispositionInfo, &yes, 1)
		})
	})
}

// Readlink returns the target of a symlink or a junction.
func Readlink(dir int, name string) (string, error) {
	path, err := pathOf(dir, name)
	if err != nil {
		return "", err
	}
	return os.Readlink(path)
}

// Symlink makes a link of the kind that Stat gave the permissions perm.
func Symlink(dir int, name, target string, perm uint32) error {
	if perm == junctionPerm {
		return makeJunction(dir, name, target)
	}
	const inDeveloperMode = 2
	flags := uint32(inDeveloperMode)
	if perm == folderLinkPerm {
		flags |= windows.SYMBOLIC_LINK_FLAG_DIRECTORY
	}
	path, pathErr := widePathOf(dir, name)
	wideTarget, targetErr := syscall.UTF16PtrFromString(strings.ReplaceAll(target, "/", `\`))
	if err := errors.Join(pathErr, targetErr); err != nil {
		return err
	}
	err := windows.CreateSymbolicLink(path, wideTarget, flags)
	if errors.Is(err, windows.ERROR_PRIVILEGE_NOT_HELD) {
		return errors.New("only an administrator can make a symlink, unless Developer Mode is on")
	}
	if err == nil { // wine reports success, and makes nothing
		_, err = Stat(dir, name)
	}
	return translate(err)
}

func makeJunction(dir int, name, target string) error {
	// A REPARSE_DATA_BUFFER: a tag, lengths, and the target as NT and as people read it.
	shown := utf16.Encode([]rune(target))
	meant := utf16.Encode([]rune(`\??\` + strings.TrimPrefix(target, `\\?\`)))
	meantSize, shownSize := uint16(2*len(meant)), uint16(2*len(shown))
	data := binary.LittleEndian.AppendUint32(nil, windows.IO_REPARSE_TAG_MOUNT_POINT)
	for _, words := range [][]uint16{{8 + meantSize + shownSize + 4, 0, 0, meantSize, meantSize + 2, shownSize}, meant, {0}, shown, {0}} {
		for _, word := range words {
			data = binary.LittleEndian.AppendUint16(data, word)
		}
	}
	if err := Mkdir(dir, name); err != nil {
		return err
	}
	err := with(dir, name, windows.FILE_GENERIC_WRITE, func(handle windows.Handle) error {
		return windows.DeviceIoControl(handle, windows.FSCTL_SET_REPARSE_POINT, &data[0], uint32(len(data)), nil, 0, new(uint32), nil)
	})
	if err != nil {
		return errors.Join(err, Rmdir(dir, name))
	}
	return nil
}
