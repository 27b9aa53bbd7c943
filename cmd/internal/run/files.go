package run

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/run/toolstate"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// copyAge is how long the copy of a destroyed file stays, or one that a killed run has left.
const copyAge = 30 * 24 * time.Hour

// savedFile is a copy of a tool's file that lies in no folder that a checkpoint could take.
type savedFile struct {
	path, copy string
	size       int64
}

func (r *Run) saveFiles() {
	folder := filepath.Join(config.DataDir(), "files")
	earlier, _ := os.ReadDir(folder)
	for _, entry := range earlier {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > copyAge {
			_ = os.Remove(filepath.Join(folder, entry.Name())) // the next run tries again
		}
	}
	for _, path := range toolstate.Logins() {
		resolved, _ := filepath.EvalSymlinks(path)
		if _, protected := folderOf(resolved, r.spec.Protected); protected {
			continue
		}
		content, _ := os.ReadFile(resolved)
		if len(content) == 0 {
			continue
		}
		saved := savedFile{resolved, filepath.Join(folder, r.spec.Run.ID+"-"+filepath.Base(path)), int64(len(content))}
		err := os.MkdirAll(folder, 0o700)
		if err == nil {
			err = os.WriteFile(saved.copy, content, 0o600)
		}
		if err != nil {
			r.warnf("%s is not kept: %s", text.Quote(path), text.Escape(err.Error()))
			continue
		}
		r.saved = append(r.saved, saved)
	}
}

// tellDestroyedFiles says how to get back those that have lost most of their bytes. Their copies stay.
func (r *Run) tellDestroyedFiles() (told string) {
	r.saved = slices.DeleteFunc(r.saved, func(f savedFile) bool {
		if info, err := os.Stat(f.path); err == nil && 2*info.Size() >= f.size {
			return false
		}
		command := fmt.Sprintf("cp %s %s", text.Quote(f.copy), text.Quote(f.path))
		if folder := filepath.Dir(f.path); !isFolder(folder) {
			command = fmt.Sprintf("mkdir -p %s && %s", text.Quote(folder), command)
		}
		told += fmt.Sprintf("keepfs: this run destroyed %s. It is kept for 30 days, but 'undo --run' leaves it out.\n  to get back: %s\n", text.Quote(f.path), command)
		return true
	})
	return told
}

func (r *Run) dropSavedFiles() {
	for _, f := range r.saved {
		_ = os.Remove(f.copy) // else it expires
	}
	r.saved = nil
}
