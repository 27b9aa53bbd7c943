package sys

import (
	"errors"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A link's permissions say which of Windows's three kinds it is.
const (
	fileLinkPerm   = 0o666
	folderLinkPerm = 0o777
	junctionPerm   = 0o755
)

// basicInfo is FILE_BASIC_INFO. Setting it leaves alone what is zero.
type basicInfo struct {
	created, accessed, written, changed int64
	attributes, _                       uint32
}

// Windows counts tenths of a microsecond since 1601.
const (
	ticksPerSecond = 10_000_000
	secondsTo1970  = 11_644_473_600
)

func timeOf(ticks int64) time.Time {
	return time.Unix(ticks/ticksPerSecond-secondsTo1970, ticks%ticksPerSecond*100)
}

func readBasic(handle windows.Handle) (basic basicInfo, err error) {
	err = windows.GetFileInformationByHandleEx(handle, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic)))
	return basic, err
}

func writeBasic(handle windows.Handle, basic basicInfo) error {
	return windows.SetFileInformationByHandle(handle, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic)))
}

// reparseTag returns what kind of reparse point a file is, or 0.
func reparseTag(handle windows.Handle) (uint32, error) {
	basic, err := readBasic(handle)
	if err != nil || basic.attributes&windows.FILE_ATTRIBUTE_REPARSE_POINT == 0 {
		return 0, err
	}
	var info struct{ attributes, tag uint32 }
	err = windows.GetFileInformationByHandleEx(handle, windows.FileAttributeTagInfo, (*byte)(unsafe.Pointer(&info)), uint32(unsafe.Sizeof(info)))
	return info.tag, err
}

// isLink reports whether a reparse point stands for another name.
func isLink(tag uint32) bool { return tag&0x20000000 != 0 }

func describe(handle windows.Handle) (Info, error) {
	var file windows.ByHandleFileInformation
	basic, err := readBasic(handle)
	if err == nil {
		err = windows.GetFileInformationByHandle(handle, &file)
	}
	var tag uint32
	if err == nil && basic.attributes&windows.FILE_ATTRIBUTE_REPARSE_POINT != 0 {
		tag, err = reparseTag(handle)
	}
	info := Info{
		Mode: syscall.S_IFREG | 0o644, Size: int64(file.FileSizeHigh)<<32 | int64(file.FileSizeLow),
		Mtime: timeOf(basic.written), Ctime: timeOf(basic.changed), Links: uint64(file.NumberOfLinks),
		Device: uint64(file.VolumeSerialNumber), Inode: uint64(file.FileIndexHigh)<<32 | uint64(file.FileIndexLow),
	}
	// Not RECALL_ON_OPEN, which only listings have: here the same bit stands for extended attributes.
	info.InCloud = basic.attributes&(windows.FILE_ATTRIBUTE_RECALL_ON_DATA_ACCESS|windows.FILE_ATTRIBUTE_OFFLINE) != 0
	const cluster = 4096
	info.Stored = (info.Size + cluster - 1) / cluster * cluster
	folder := basic.attributes&windows.FILE_ATTRIBUTE_DIRECTORY != 0
	switch {
	case tag == windows.IO_REPARSE_TAG_MOUNT_POINT:
		info.Mode = syscall.S_IFLNK | junctionPerm
	case isLink(tag) && folder:
		info.Mode = syscall.S_IFLNK | folderLinkPerm
	case isLink(tag):
		info.Mode = syscall.S_IFLNK | fileLinkPerm
	case folder:
		info.Mode = syscall.S_IFDIR | 0o755
	}
	if basic.attributes&windows.FILE_ATTRIBUTE_READONLY != 0 && !isLink(tag) {
		info.Mode &^= 0o200
	}
	return info, err
}

// Stat describes a file. Of its permissions, Windows has only the owner's to write.
func Stat(dir int, name string) (info Info, err error) {
	if name == "" {
		info, err = describe(windows.Handle(dir))
		return info, translate(err)
	}
	err = with(dir, name, 0, func(handle windows.Handle) error {
		info, err = describe(handle)
		return err
	})
	return info, err
}

func setAttribute(dir int, name string, attribute uint32, on bool) error {
	return with(dir, name, windows.FILE_WRITE_ATTRIBUTES, func(handle windows.Handle) error {
		basic, err := readBasic(handle)
		if err != nil || (basic.attributes&attribute != 0) == on {
			return err
		}
		attributes := (basic.attributes ^ attribute) &^ windows.FILE_ATTRIBUTE_NORMAL
		if attributes == 0 {
			attributes = windows.FILE_ATTRIBUTE_NORMAL
		}
		return writeBasic(handle, basicInfo{attributes: attributes})
	})
}

// Chmod makes a file read-only unless perm lets its owner write.
func Chmod(dir int, name string, perm uint32) error {
	return setAttribute(dir, name, windows.FILE_ATTRIBUTE_READONLY, perm&0o200 == 0)
}

// SetMtime sets a file's modification time.
func SetMtime(dir int, name string, mtime time.Time) error {
	ticks := (mtime.Unix()+secondsTo1970)*ticksPerSecond + int64(mtime.Nanosecond()/100)
	return with(dir, name, windows.FILE_WRITE_ATTRIBUTES, func(handle windows.Handle) error {
		return writeBasic(handle, basicInfo{written: max(ticks, 0)})
	})
}

// hidden is the extended attribute that stands for Windows's own, which git gives to .git.
const hidden = "windows.hidden"

// Xattrs returns what else is kept of a file: whether it is hidden.
func Xattrs(dir int, name string) (xattrs []Xattr) {
	_ = with(dir, name, 0, func(handle windows.Handle) error {
		basic, err := readBasic(handle)
		if basic.attributes&windows.FILE_ATTRIBUTE_HIDDEN != 0 {
			xattrs = []Xattr{{Name: hidden}}
		}
		return err
	})
	return xattrs
}

// SetXattr gives a file an attribute from Xattrs.
func SetXattr(dir int, name string, x Xattr) error {
	if x.Name != hidden {
		return errors.ErrUnsupported
	}
	return setAttribute(dir, name, windows.FILE_ATTRIBUTE_HIDDEN, true)
}

// Chown does nothing: owners are not kept.
func Chown(int, string, int, int) error { return nil }

// DropDefaultACL does nothing: Windows's ACLs are not kept, so a file does best to inherit them.
func DropDefaultACL(int) {}

// InheritACL gives a file that was renamed into dir, and all under it, the permissions of one that is
// made there. A rename leaves it with those of the folder that it came from.
func InheritACL(dir int, name string) error {
	if inheritable, err := passesOnACL(dir); err != nil || !inheritable {
		return nil //nolint:nilerr // the disk has no ACLs, or the file would be left with an empty one
	}
	info, err := Stat(dir, name)
	if err != nil || info.Mode&syscall.S_IFMT == syscall.S_IFLNK {
		return err
	}
	nothingOfItsOwn, err := windows.SecurityDescriptorFromString("D:")
	if err != nil {
		return err
	}
	empty, _, err := nothingOfItsOwn.DACL()
	if err != nil {
		return err
	}
	err = with(dir, name, windows.READ_CONTROL|windows.WRITE_DAC, func(handle windows.Handle) error {
		const inherited = windows.DACL_SECURITY_INFORMATION | windows.UNPROTECTED_DACL_SECURITY_INFORMATION
		return windows.SetSecurityInfo(handle, windows.SE_FILE_OBJECT, inherited, nil, nil, empty, nil)
	})
	return errors.Join(err, Chmod(dir, name, info.Mode)) // under wine, a new ACL makes a file writable
}

// passesOnACL reports whether a folder grants anybody anything in both its new files and its new folders.
func passesOnACL(dir int) (passes bool, err error) {
	err = with(dir, "", windows.READ_CONTROL, func(handle windows.Handle) error {
		security, err := windows.GetSecurityInfo(handle, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
		if err != nil {
			return err
		}
		acl, _, err := security.DACL()
		for i := uint32(0); err == nil && acl != nil && !passes && i < uint32(acl.AceCount); i++ {
			const toAll = windows.OBJECT_INHERIT_ACE | windows.CONTAINER_INHERIT_ACE
			var entry *windows.ACCESS_ALLOWED_ACE
			err = windows.GetAce(acl, i, &entry)
			passes = err == nil && entry.Header.AceType == windows.ACCESS_ALLOWED_ACE_TYPE &&
				entry.Header.AceFlags&(toAll|windows.NO_PROPAGATE_INHERIT_ACE) == toAll
		}
		return err
	})
	return passes, err
}
