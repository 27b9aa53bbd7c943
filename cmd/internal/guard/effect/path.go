package effect

import (
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// path returns the file that name refers to, following a last symlink only if a slash ends it.
func (c call) path(name string) string {
	parent, last := filepath.Split(c.absolute(c.dir, name))
	return filepath.Join(proc.Physical(parent), last)
}

// target is path for a program that follows symlinks.
func (c call) target(name string) string { return proc.Physical(c.absolute(c.dir, name)) }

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
		if a.gone[dir] > 0 {
			return filepath.Join(dir, unknown)
		}
		if origin, ok := a.moved[dir]; ok {
			return origin + path[len(dir):]
		}
	}
	return path
}

// doubtMoves is for where a command runs even if those since the given step have failed. What they
// moved may then be in either place.
func (a *analysis) doubtMoves(since int) {
	maps.DeleteFunc(a.gone, func(_ string, step int) bool { return step >= since })
}

// touch records an effect on each named file.
func (c call) touch(kind Kind, names ...string) {
	for _, name := range names {
		if name == "" || c.stopped() {
			continue
		}
		path := c.path(name)
		c.touchPath(kind, path)
		if kind.Writes() {
			if target := proc.Physical(path); target != path {
				c.touchPath(kind, target)
			}
		}
	}
}

func (c call) touchPath(kind Kind, path string) {
	if kind == Overwrite && c.copied[path] { // as in `cp f f.bak && sed -i … f`
		kind = Edit
	}
	today := c.today(path)
	c.emit(kind, today)
	if c.moved[path] != "" && Known(today) && isRealDir(path) {
		c.emit(kind, path) // a move onto a folder fails unless that is empty
	}
	if kind != Remove {
		return
	}
	for place, origin := range c.moved {
		if place != path && c.gone[place] == 0 && proc.Within(place, path) {
			c.emit(kind, origin)
		}
	}
}
