package effect

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// system is what differs between the machines that a command may run on. Tests play the others.
type system struct {
	// drive returns the top folder of the Windows drive with a letter. It is nil on other systems.
	drive func(letter string) string
}

func thisSystem() *system {
	if runtime.GOOS != "windows" {
		return &system{}
	}
	return &system{drive: func(letter string) string { return strings.ToUpper(letter) + ":" }}
}

// native translates the paths that only Git Bash and its kin know: /c/Users, and /tmp.
func (s *system) native(name string) string {
	if s.drive == nil || !strings.HasPrefix(name, "/") {
		return name
	}
	top, rest, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(name, "/cygdrive"), "/mnt")+"/", "/")
	if top == "" {
		top, rest, _ = strings.Cut(rest, "/")
	}
	rest = "/" + strings.TrimSuffix(rest, "/")
	switch {
	case len(top) == 1 && strings.Contains("abcdefghijklmnopqrstuvwxyz", strings.ToLower(top)):
		return s.drive(top) + rest
	case top == "tmp":
		return filepath.ToSlash(os.TempDir()) + rest
	}
	return name
}

// absolute joins name to dir. It leaves ".." alone, whose meaning depends on symlinks.
func (s *system) absolute(dir, name string) string {
	switch name = s.native(name); {
	case filepath.IsAbs(name):
	case strings.HasPrefix(name, "/"):
		name = filepath.VolumeName(dir) + name
	case strings.HasPrefix(name, unknown):
		name = "/" + name
	default:
		name = dir + "/" + name
	}
	if len(name) > proc.MaxPath || !Known(name) && strings.Contains(name, "..") {
		return "/" + unknown
	}
	return name
}
