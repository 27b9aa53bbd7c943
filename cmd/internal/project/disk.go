package project

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// ErrAway means that a project is missing only because its disk is.
var ErrAway = errors.New("its disk is not connected")

// mountAround returns the folder of the keepfs mount that holds path.
func (s *survey) mountAround(path string) (string, bool) {
	for _, mount := range slices.Backward(s.mounts) {
		if isProjectMount(mount) && proc.Within(path, mount.Dir) {
			return mount.Dir, true
		}
	}
	return "", false
}

// isDisk passes over the mounts that only stand in for a disk, or lie over one.
func isDisk(mount proc.Mount) bool { return !mount.Keepfs() && mount.Type != "autofs" }

func (s *survey) isMountPoint(dir string) bool {
	return slices.ContainsFunc(s.mounts, func(mount proc.Mount) bool { return mount.Dir == dir })
}

// diskOf returns the mount of the disk that holds path. Where there is no list of mounts, it is a
// drive of Windows or a volume of macOS.
func (s *survey) diskOf(path string) (disk proc.Mount) {
	for _, mount := range s.mounts {
		if isDisk(mount) && proc.Within(path, mount.Dir) && len(mount.Dir) >= len(disk.Dir) {
			disk = mount
		}
	}
	if len(s.mounts) > 0 {
		return disk
	}
	if rest, ok := strings.CutPrefix(path, "/Volumes/"); ok {
		volume, _, _ := strings.Cut(rest, "/")
		return proc.Mount{Dir: "/Volumes/" + volume}
	}
	return proc.Mount{Dir: filepath.VolumeName(path) + string(filepath.Separator)}
}

// lacksDisk reports whether r's disk is missing from where it was. It does not look at the project.
func (s *survey) lacksDisk(r record) bool {
	if r.disk == "" || len(s.mounts) == 0 {
		return r.disk != "" && !s.exists(r.disk)
	}
	return !slices.ContainsFunc(s.mounts, func(mount proc.Mount) bool { return isDisk(mount) && mount.Dir == r.disk })
}

// isAway reports whether r's folder is missing because its disk is. A project that is a whole disk
// leaves an empty folder behind.
func (s *survey) isAway(r record) bool {
	if r.disk == "" { // an earlier release noted none
		return s.leftNoTrace(r)
	}
	return s.lacksDisk(r) && (!s.exists(r.dir) || r.dir == r.disk && len(s.names(r.dir)) == 0)
}

func (s *survey) explainAway(r record) error {
	return fmt.Errorf("%w at %s. Connect it, and try again.\n"+
		"If that disk is lost for good, this makes the project anew in another place: %s undelete",
		ErrAway, text.Quote(cmp.Or(r.disk, r.dir)), KeepfsFor(filepath.Join(s.home, r.name)))
}

// wouldLeak reports whether dir is on an encrypted volume that the data folder is not on.
func (s *survey) wouldLeak(dir string) bool {
	disk := s.diskOf(dir)
	return isEncrypted(disk) && disk.Device != s.diskOf(proc.Physical(config.DataDir())).Device
}

func isEncrypted(disk proc.Mount) bool {
	kind := strings.ToLower(disk.Type)
	if strings.Contains(kind, "crypt") || slices.Contains([]string{"fuse.encfs", "fuse.cryfs", "fuse.securefs", "fuse.fuse-nio-adapter"}, kind) {
		return true
	}
	mapping, _ := os.ReadFile(filepath.Join("/sys/dev/block", disk.Device, "dm/uuid")) // of LUKS and VeraCrypt
	return strings.HasPrefix(string(mapping), "CRYPT-") && !strings.HasPrefix(string(mapping), "CRYPT-VERITY")
}
