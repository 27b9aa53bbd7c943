package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// workDir returns the folder that a command starts from, absolute and without symlinks.
// It need not exist: the accident may have deleted it.
func (a *app) workDir() (string, error) {
	if isAbsolute(a.dir) {
		dir, err := filepath.Abs(a.dir)
		return proc.Physical(dir), err
	}
	dir, err := os.Getwd()
	if err != nil {
		dir = os.Getenv("PWD")
		if !filepath.IsAbs(dir) {
			return "", fmt.Errorf("the current folder is gone: cd to the project, or name it with -C DIR")
		}
	}
	return proc.Physical(filepath.Join(proc.Physical(dir), a.dir)), nil
}

// folder returns the existing folder that arg names, relative to workDir.
func (a *app) folder(arg string) (string, error) {
	dir, err := a.absolute(arg)
	if err != nil {
		return "", err
	}
	dir = proc.Physical(dir)
	info, err := os.Stat(dir)
	switch {
	case os.IsNotExist(err):
		return "", fmt.Errorf("there is no folder %s: check the name, or create it first", text.Quote(dir))
	case err == nil && !info.IsDir():
		return "", fmt.Errorf("%s is not a folder: name the project's folder", text.Quote(dir))
	}
	return dir, nil // other errors, such as a dead mount's, are the caller's to explain
}

// absolute resolves arg against workDir, without looking at the disk.
func (a *app) absolute(arg string) (string, error) {
	if isAbsolute(arg) {
		return filepath.Abs(arg)
	}
	dir, err := a.workDir()
	return filepath.Join(dir, arg), err
}

// isAbsolute reports whether path does not start from the current folder. On Windows, that is
// also so for one with only a drive, or only a leading slash.
func isAbsolute(path string) bool {
	return filepath.VolumeName(path) != "" || path != "" && os.IsPathSeparator(path[0])
}
