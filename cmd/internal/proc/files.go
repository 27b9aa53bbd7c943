package proc

import (
	"errors"
	"io"
	"os"
	"path/filepath"
)

// Exists reports whether anything is at path, if only a link to nothing.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsDir reports whether path is a folder, or a link to one.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// WriteWhole gives the file at path new content in one step, even across a power cut.
func WriteWhole(path string, perm os.FileMode, content []byte) error {
	return FillWhole(path, perm, func(draft io.Writer) error {
		_, err := draft.Write(content)
		return err
	})
}

// FillWhole is WriteWhole for content that fill writes.
func FillWhole(path string, perm os.FileMode, fill func(io.Writer) error) error {
	draft, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*.tmp")
	if err != nil {
		return err
	}
	_ = draft.Chmod(perm) // FAT has no modes
	err = errors.Join(fill(draft), draft.Sync(), draft.Close())
	if err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return nil
}
