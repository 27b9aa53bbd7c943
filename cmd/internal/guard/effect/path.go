package effect

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// absolute joins name to dir. It leaves ".." alone, whose meaning depends on symlinks.
func absolute(dir, name string) string {
	if runtime.GOOS == "windows" && len(name) >= 2 && name[0] == '/' && (len(name) == 2 || name[2] == '/') {
		name = name[1:2] + ":/" + name[2:] // Git Bash's /c/Users
	}
	switch {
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

// path returns the file that name refers to, following a last symlink only if a slash ends it.
func (c call) path(name string) string {
	parent, last := filepath.Split(absolute(c.dir, name))
	return filepath.Join(proc.Physical(parent), last)
}

// target is path for a program that follows symlinks.
func (c call) target(name string) string { return proc.Physical(absolute(c.dir, name)) }

// isAmong reports whether one of words names the same file as name.
func (c call) isAmong(name string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool {
		return filepath.Base(word) == filepath.Base(name) && c.target(word) == c.target(name)
	})
}

// isDir reports whether there is a folder at path, or will be by now.
func (a *analysis) isDir(path string) bool {
	info, err := os.Stat(a.today(path))
	return a.made[path] || err == nil && info.IsDir()
}

func isRealDir(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && info.IsDir()
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// today returns where the file that will be at path is now.
func (a *analysis) today(path string) string {
	for dir := path; len(a.moved) > 0 && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if origin, ok := a.moved[dir]; ok {
			return origin + path[len(dir):]
		}
		if a.gone[dir] {
			return filepath.Join(dir, unknown)
		}
	}
	return path
}

// touch records an effect on each named file.
func (c call) touch(kind Kind, names ...string) {
	for _, name := range names {
		if name == "" || c.stopped() {
			continue
		}
		path := c.path(name)
		c.touchPath(kind, path)
		if kind != Remove && kind != Move {
			if target := proc.Physical(path); target != path {
				c.touchPath(kind, target)
			}
		}
	}
}

func (c call) touchPath(kind Kind, path string) {
	if kind == Overwrite && c.copied[path] { // as in `cp f f.bak && sed -i … f`
		kind = Modify
	}
	c.emit(kind, c.today(path))
	if kind != Remove {
		return
	}
	for place, origin := range c.moved {
		if place != path && proc.Within(place, path) {
			c.emit(kind, origin)
		}
	}
}
