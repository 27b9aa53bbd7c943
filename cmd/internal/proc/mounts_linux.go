package proc

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/moby/sys/mountinfo"
)

// ReadMounts lists this process's mounts, oldest first. Without /proc there are none.
func ReadMounts() ([]Mount, error) {
	table, err := os.Open("/proc/self/mountinfo")
	if errors.Is(err, os.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer table.Close()
	infos, err := mountinfo.GetMountsFromReader(table, nil)
	mounts := make([]Mount, len(infos))
	for i, info := range infos {
		mounts[i] = Mount{
			ID: info.ID, Parent: info.Parent, Device: fmt.Sprintf("%d:%d", info.Major, info.Minor), Root: info.Root,
			Dir: info.Mountpoint, Type: info.FSType, AllowOther: strings.Contains(info.VFSOptions, "allow_other"),
		}
	}
	return mounts, err
}
