package project

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// folderID is as machine's.
func folderID(dir string) string {
	var st unix.Stat_t
	if unix.Lstat(dir, &st) != nil {
		return ""
	}
	return fmt.Sprintf("%d %d", st.Ino, st.Btim.Nano())
}
