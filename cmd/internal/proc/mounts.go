// Package proc reads what the kernel tells about mounts and processes.
package proc

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Mount is one mounted filesystem.
type Mount struct {
	ID      int
	Parent  int
	Device  string // major:minor
	Root    string // the folder of the filesystem that is mounted
	Dir     string // where it is mounted
	Type    string
	Options []string
}

// Keepfs reports whether m is a project under keepfs, alive or dead.
func (m Mount) Keepfs() bool { return m.Type == "fuse.keepfs" }

// Mounts lists this process's mounts, oldest first. Systems without /proc have none.
func Mounts() []Mount {
	table, err := os.ReadFile("/proc/self/mountinfo")
	if err != nil {
		return nil
	}
	var mounts []Mount
	for line := range strings.Lines(string(table)) {
		fields := strings.Fields(line)
		dash := slices.Index(fields, "-")
		if dash < 6 || dash+1 >= len(fields) {
			continue
		}
		id, _ := strconv.Atoi(fields[0])
		parent, _ := strconv.Atoi(fields[1])
		mounts = append(mounts, Mount{
			ID: id, Parent: parent, Device: fields[2], Root: unescape(fields[3]), Dir: unescape(fields[4]),
			Type: fields[dash+1], Options: strings.Split(fields[5], ","),
		})
	}
	return mounts
}

// KeepfsMount returns the keepfs mount that holds path, which is absolute and without symlinks.
func KeepfsMount(path string) (Mount, bool) {
	for _, mount := range slices.Backward(Mounts()) {
		// A sandbox may bind a subfolder over itself: that is not the project's root.
		if mount.Keepfs() && mount.Root == "/" && Within(path, mount.Dir) {
			return mount, true
		}
	}
	return Mount{}, false
}

// Within reports whether path is dir or lies under it. Both are clean and absolute.
func Within(path, dir string) bool {
	separator := string(filepath.Separator)
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, separator)+separator)
}

func unescape(field string) string {
	if !strings.Contains(field, `\`) {
		return field
	}
	return strings.NewReplacer(`\040`, " ", `\011`, "\t", `\012`, "\n", `\134`, `\`).Replace(field)
}
