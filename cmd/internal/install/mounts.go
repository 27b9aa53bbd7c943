package install

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/config"
)

// Mount is a project that the user has mounted, and not unmounted since.
type Mount struct {
	Dir        string
	AllowOther bool
}

// allowOther ends a note, after the folder's path. No path holds a NUL.
const allowOther = "\x00allow-other"

func mountNotes() string { return filepath.Join(config.StateDir(), "mounts") }

func mountNote(dir string) string {
	key := sha256.Sum256([]byte(dir))
	return filepath.Join(mountNotes(), fmt.Sprintf("%x", key[:12]))
}

// Remember notes that the project is to be mounted again, until Forget.
func (m Mount) Remember() error {
	if err := os.MkdirAll(mountNotes(), 0o700); err != nil {
		return err
	}
	content := m.Dir
	if m.AllowOther {
		content += allowOther
	}
	return os.WriteFile(mountNote(m.Dir), []byte(content), 0o600)
}

// Forget takes Remember back, and reports whether there was anything to take back.
func Forget(dir string) (bool, error) {
	err := os.Remove(mountNote(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// Mounts returns the projects that are to be mounted, whether or not they are.
func Mounts() []Mount {
	notes, _ := os.ReadDir(mountNotes()) // it is missing before the first mount
	var mounts []Mount
	for _, note := range notes {
		content, _ := os.ReadFile(filepath.Join(mountNotes(), note.Name()))
		if dir, others := strings.CutSuffix(string(content), allowOther); filepath.IsAbs(dir) {
			mounts = append(mounts, Mount{dir, others})
		}
	}
	return mounts
}
