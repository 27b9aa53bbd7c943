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
	mount, found := s.mounts.Keepfs(path)
	return mount.Dir, found
}

func (s *survey) isMountPoint(dir string) bool {
	return slices.ContainsFunc(s.mounts, func(mount proc.Mount) bool { return mount.Dir == dir })
}

// diskOf returns the mount of the disk that holds path. Where there is no list of mounts, it is a
// drive of Windows or a volume of macOS.
func (s *survey) diskOf(path string) proc.Mount {
	if len(s.mounts) > 0 {
		return s.mounts.Disk(path)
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
	return !slices.ContainsFunc(s.mounts, func(mount proc.Mount) bool { return mount.IsDisk() && mount.Dir == r.disk })
}

// isAway reports whether r's folder is missing because its disk is. A project that is a whole disk
// leaves an empty folder behind.
func (s *survey) isAway(r record) bool {
	if r.disk == "" { // an earlier release noted none
		return s.leftNoTrace(r)
	}
	if s.lacksDisk(r) {
		return !s.exists(r.dir) || r.dir == r.disk && len(s.names(r.dir)) == 0
	}
	return r.diskID != "" && !s.exists(r.dir) && s.diskID(r.disk) != r.diskID
}

// diskID tells the disk that holds path from another that is mounted in its place, by when its top
// folder was made. It is "" for those that are made anew at each start, and if the disk cannot tell.
func (s *survey) diskID(path string) string {
	disk := s.diskOf(path)
	if _, mounted := s.mounts.Keepfs(disk.Dir); mounted || disk.Dir == "/" || disk.Type == "tmpfs" || disk.Type == "overlay" {
		return ""
	}
	_, birth, _ := strings.Cut(s.folderID(disk.Dir), " ")
	return birth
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
