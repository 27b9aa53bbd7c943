package config

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// UserFile returns the path of the user's settings.
func UserFile() string {
	return filepath.Join(under(bases().Config, ".config"), "keepfs", "config.toml")
}

// StateDir returns the folder for what keepfs notes outside archives. It may not exist yet.
func StateDir() string { return filepath.Join(under(bases().State, ".local/state"), "keepfs") }

// DataDir returns the folder for the archives that are not in their projects. It may not exist yet.
func DataDir() string {
	base := bases().Data
	usual := filepath.Join(under(base, ".local/share"), "keepfs")
	if base != "" {
		return usual
	}
	return chooseDataDir(usual, rootsDataDir())
}

// chooseDataDir prefers roots, which may be "". A folder in the usual place moves there if one rename
// can take it, and leaves a link for the processes that have the old path. If not, it stays in use.
func chooseDataDir(usual, roots string) string {
	if roots == "" {
		return usual
	}
	if info, err := os.Lstat(usual); err == nil && info.IsDir() && os.Rename(usual, roots) == nil {
		_ = os.Symlink(roots, usual) // they only fail until they are started again
	}
	if isThere(usual) && !isThere(roots) {
		return usual
	}
	return roots
}

// Home returns the XDG base folder that variable names, or else fallback under the home folder.
func Home(variable, fallback string) string { return under(absolute(variable), fallback) }

// ExpandHome does what a shell would do to a leading ~.
func ExpandHome(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return under("", path[1:])
	}
	return path
}

func absolute(variable string) string {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return dir
	}
	return ""
}

func under(base, fallback string) string {
	if base != "" {
		return base
	}
	home, err := os.UserHomeDir()
	if err != nil {
		home = os.DevNull // nothing is found or made there; a relative path would land in the project
	}
	return filepath.Join(home, fallback)
}

// isThere follows links, so that the one that a move left does not count once it leads nowhere.
func isThere(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// baseFolders are the XDG base folders of keepfs's own. One that is "" is in its usual place.
type baseFolders struct {
	Config string `json:"config,omitzero"`
	Data   string `json:"data,omitzero"`
	State  string `json:"state,omitzero"`
}

// FoldersNote returns the file that fixes keepfs's folders. No variable but the home folder's moves it.
func FoldersNote() string { return under("", ".local/state/keepfs/folders.json") }

func bases() (fixed baseFolders) {
	if content, err := os.ReadFile(FoldersNote()); err == nil && json.Unmarshal(content, &fixed) == nil {
		return fixed
	}
	return baseFolders{absolute("XDG_CONFIG_HOME"), absolute("XDG_DATA_HOME"), absolute("XDG_STATE_HOME")}
}

// FixFolders makes today's folders those of every later process, whatever its environment: editors
// that come as a snap or a flatpak give their hooks other XDG variables than a terminal has.
// Folders that are fixed already stay so.
func FixFolders() error {
	fixed := bases()
	for _, base := range []*string{&fixed.Config, &fixed.Data, &fixed.State} {
		if isEditors(*base) {
			*base = ""
		}
	}
	content, err := json.Marshal(fixed)
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(FoldersNote()), 0o700)); err != nil {
		return err
	}
	return errors.Join(proc.WriteWhole(FoldersNote(), 0o600, append(content, '\n')), gatherArchives())
}

// gatherArchives moves the archives that editors' hooks have filled to the data folder, since nothing
// will look for them any more.
func gatherArchives() (err error) {
	for _, base := range []string{"snap/*/current/.local/share", ".var/app/*/data"} {
		found, _ := fs.Glob(os.DirFS(under("", "")), base+"/keepfs/archives/*") // the patterns are sound
		for _, archive := range found {
			to := filepath.Join(DataDir(), "archives", filepath.Base(archive))
			for isThere(to) { // the terminal has one of the same project
				to += "-editor"
			}
			err = errors.Join(err, os.MkdirAll(filepath.Dir(to), 0o700), os.Rename(under("", archive), to))
		}
	}
	return err
}

// isEditors reports whether a base folder is a snap's or a flatpak's own, which goes with that program.
func isEditors(base string) bool {
	within := func(dir string) bool { return strings.HasPrefix(base, under("", dir)+string(filepath.Separator)) }
	return within("snap") || within(".var/app")
}

// ReleaseFolders lets the environment choose the folders again.
func ReleaseFolders() error {
	if err := os.Remove(FoldersNote()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
