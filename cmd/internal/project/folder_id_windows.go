package project

import (
	"fmt"

	"golang.org/x/sys/windows"

	"github.com/keepfs/keepfs/journal"
)

// folderID is as machine's.
func folderID(dir string) string {
	folder, err := journal.OpenFolder(dir)
	if err != nil {
		return ""
	}
	defer folder.Close()
	var info windows.ByHandleFileInformation
	if windows.GetFileInformationByHandle(windows.Handle(folder.Dir), &info) != nil {
		return ""
	}
	return fmt.Sprintf("%x.%x %d", info.FileIndexHigh, info.FileIndexLow, info.CreationTime.Nanoseconds())
}
