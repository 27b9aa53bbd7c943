//go:build windows

package sys

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/windows"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

// furnished opens a new folder that has stage/file, target, new and project/.
func furnished(t *testing.T) (top string, dir int) {
	top = t.TempDir()
	must(t, os.Mkdir(top+`\stage`, 0o777), os.Mkdir(top+`\project`, 0o777),
		os.WriteFile(top+`\stage\file`, nil, 0o666), os.WriteFile(top+`\target`, nil, 0o666), os.WriteFile(top+`\new`, nil, 0o666))
	dir, err := OpenFolder(top)
	must(t, err)
	t.Cleanup(func() { Close(dir) })
	return top, dir
}

func TestARenameWaitsForAVirusScanner(t *testing.T) {
	top, dir := furnished(t)
	scan := func(name string) {
		handle, err := windows.CreateFile(windows.StringToUTF16Ptr(filepath.Join(top, name)), windows.GENERIC_READ, windows.FILE_SHARE_READ,
			nil, windows.OPEN_EXISTING, windows.FILE_FLAG_BACKUP_SEMANTICS, 0)
		must(t, err)
		time.AfterFunc(500*time.Millisecond, func() { Close(int(handle)) })
	}
	scan("target")
	must(t, Rename(dir, "new", dir, "target"))
	scan(`stage\file`)
	scan("stage") // wine lets a folder move while only a file in it is open
	must(t, RenameNew(dir, "stage", dir, "placed"))
}

func TestARenamedFolderInheritsItsNewParentsPermissions(t *testing.T) {
	top, dir := furnished(t)
	const guests = ";;;BG)"
	security, err := windows.SecurityDescriptorFromString("D:P(A;OICI;FA;;;WD)(A;OICI;FR" + guests)
	must(t, err)
	acl, _, err := security.DACL()
	const own = windows.DACL_SECURITY_INFORMATION | windows.PROTECTED_DACL_SECURITY_INFORMATION
	must(t, err, windows.SetNamedSecurityInfo(top+`\project`, windows.SE_FILE_OBJECT, own, nil, nil, acl, nil))
	project, err := OpenFolder(top + `\project`)
	must(t, err)
	defer Close(project)
	if inheritable, err := passesOnACL(project); err != nil || !inheritable {
		t.Fatalf("the project passes on no permissions: %v", err)
	}
	must(t, RenameNew(dir, "stage", project, "src"), InheritACL(project, "src"), os.WriteFile(top+`\project\src\file`, []byte("mine"), 0o666))
	if syscall.NewLazyDLL("ntdll.dll").NewProc("wine_get_version").Find() == nil {
		t.Skip("the files are still usable, but wine keeps no ACLs to check")
	}
	security, err = windows.GetNamedSecurityInfo(top+`\project\src\file`, windows.SE_FILE_OBJECT, windows.DACL_SECURITY_INFORMATION)
	if err != nil || !strings.Contains(security.String(), guests) {
		t.Errorf("the file has %v: %v", security, err)
	}
}
