// Package archivedir knows an archive's folder from outside, without opening it.
package archivedir

import (
	"os"
	"path/filepath"
)

const (
	// Name is the folder's usual name.
	Name = "_archive"
	// FallbackName is its name in a project that has an _archive of its own.
	FallbackName = "_archive.keepfs"
	// FormatFile marks a folder as an archive.
	FormatFile = "FORMAT"
	// Inner is the subfolder that holds the archive's files in a working tree. Git passes it by.
	Inner = ".git"
)

// Is reports whether dir is the archive of a project that is not mounted.
func Is(dir string) bool {
	name := filepath.Base(dir)
	return (name == Name || name == FallbackName) && Marked(func(file string) bool {
		_, err := os.Lstat(filepath.Join(dir, file))
		return err == nil
	})
}

// Marked reports whether a folder bears an archive's mark. has says whether it holds a file, given
// by its slash-separated path.
func Marked(has func(file string) bool) bool {
	return has(FormatFile) || has(Inner+"/"+FormatFile)
}
