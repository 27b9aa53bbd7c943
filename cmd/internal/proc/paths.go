package proc

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// MaxPath is longer than any path that a system call accepts.
const MaxPath = 4096

// Within reports whether path is dir or lies under it. Both are clean and absolute.
func Within(path, dir string) bool {
	if runtime.GOOS == "windows" {
		path, dir = strings.ToUpper(path), strings.ToUpper(dir)
	}
	separator := string(filepath.Separator)
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, separator)+separator)
}

// Relative returns the slash-separated rest of a path that lies in dir, and "" for dir itself.
func Relative(dir, path string) string {
	return strings.TrimPrefix(filepath.ToSlash(path[len(dir):]), "/")
}

// Below is Relative for a path that may lie elsewhere.
func Below(dir, path string) (relative string, ok bool) {
	if !Within(path, dir) {
		return "", false
	}
	return Relative(dir, path), true
}

// Physical resolves the symlinks in as much of the absolute path as exists.
func Physical(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	parent, name := filepath.Split(strings.TrimRight(filepath.FromSlash(path), string(filepath.Separator)))
	if name == "" || len(path) > MaxPath {
		return filepath.Clean(path)
	}
	path = filepath.Join(Physical(parent), name)
	// A link to a dead mount or a deleted folder cannot be resolved, but still names it.
	target, err := os.Readlink(path)
	switch {
	case err != nil:
		return path
	case filepath.IsAbs(target):
		return filepath.Clean(target)
	}
	return filepath.Join(filepath.Dir(path), target)
}

// WithinAny reports whether path is Within one of dirs.
func WithinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(path, dir) })
}
