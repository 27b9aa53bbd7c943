package project

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/run/toolstate"
	"github.com/keepfs/keepfs/cmd/internal/session"
	"github.com/keepfs/keepfs/fs/checkpoint"
)

// What is kept outside any project has an ordinary archive, whose project is the root of all paths
// (on Windows, of each drive). Its checkpoints look only at what a call or a run is about to harm,
// and at what people have written in agents' folders.

// OutsideOf returns the project that keeps the absolute path, if that is in no other.
func OutsideOf(path string) string { return filepath.VolumeName(path) + string(filepath.Separator) }

// IsOutside reports whether dir is such a project.
func IsOutside(dir string) bool { return dir == OutsideOf(dir) }

// Outsides returns those that have an archive.
func Outsides() (dirs []string) {
	for _, r := range readRecords() {
		if r.archived && IsOutside(r.dir) {
			dirs = append(dirs, r.dir)
		}
	}
	return dirs
}

// Keepers says, in one look at the machine, which archive keeps a path that an agent names.
type Keepers struct {
	survey  *survey
	secrets []string
	folders map[string]string
}

// NewKeepers returns Keepers for the machine as it is now.
func NewKeepers() *Keepers { return &Keepers{look(), secrets(), map[string]string{}} }

// Of returns the project whose checkpoints or mount keep the absolute, physical path, or else
// OutsideOf it. Naming one file of a tool's folder is no reason to copy its transcripts.
func (k *Keepers) Of(path string) string {
	if mount, ok := k.survey.mountAround(path); ok {
		return mount
	}
	if k.IsSecret(path) {
		return OutsideOf(path)
	}
	if info, err := os.Lstat(path); err == nil && !info.IsDir() {
		path = filepath.Dir(path)
	}
	if k.folders[path] == "" {
		dir, found := k.survey.projectOf(path)
		if !found || toolstate.Kept(dir) {
			dir = OutsideOf(path)
		}
		k.folders[path] = dir
	}
	return k.folders[path]
}

// IsSecret reports whether path is a login or lies among keys, which no project's checkpoint copies.
func (k *Keepers) IsSecret(path string) bool {
	return slices.ContainsFunc(k.secrets, func(secret string) bool { return proc.Within(path, secret) })
}

// WouldLeak reports whether a copy of path would leave its encrypted volume.
func (k *Keepers) WouldLeak(path string) bool { return k.survey.wouldLeak(path) }

// secrets follows no last symlink: what one leads to may be the work of a project of dotfiles.
func secrets() []string {
	paths := slices.Concat(toolstate.Logins(), toolstate.KeyFolders())
	for i, path := range paths {
		paths[i] = filepath.Join(proc.Physical(filepath.Dir(path)), filepath.Base(path))
	}
	return paths
}

// secretsIn returns patterns for the logins and folders of keys below the project dir.
func secretsIn(dir string) (patterns []string) {
	if IsOutside(dir) {
		return nil
	}
	literal := strings.NewReplacer("*", `\*`, "?", `\?`, "[", `\[`, "}", `\}`)
	for _, secret := range relativeTo(dir, secrets()) {
		patterns = append(patterns, "/"+literal.Replace(secret))
	}
	return patterns
}

// selection returns what a checkpoint of c is to look at, or nil for all of an ordinary project.
func (c *Client) selection(request Checkpoint) *checkpoint.Selection {
	if !IsOutside(c.Dir) {
		return nil
	}
	m := request.Moment
	reach, keepers := session.Reached(m), NewKeepers()
	add, stay := reach.Held, []string(nil)
	var logins []string
	if run, _ := openRun(c.project); run != "" || request.Logins { // even a killed one, whose changes are still to be recorded
		logins = keepers.outside(toolstate.Logins())
	}
	if request.Logins || hasLiveRun(c.project) { // which keeps agents' folders whole
		stay = logins
	} else {
		for _, a := range agent.Hookable() {
			written := keepers.outside(a.HandWritten())
			if a.Name == m.Agent && (m.Kind == agent.Start || m.Kind == agent.Stop) {
				add = slices.Concat(add, written)
			}
			stay = append(stay, written...)
		}
	}
	if request.Logins {
		add = slices.Concat(add, logins)
	}
	place := toolstate.Placer()
	return &checkpoint.Selection{
		Add: relativeTo(c.Dir, add), New: relativeTo(c.Dir, reach.New), Hold: relativeTo(c.Dir, slices.Concat(add, stay)),
		Renewed: func(file string) bool {
			path := filepath.Join(c.Dir, file)
			holds := func(dir string) bool { return proc.Within(path, dir) }
			relative, _ := place(path)
			isRoutine := toolstate.Rewrites(relative) || toolstate.Routine(relative)
			return isRoutine && slices.ContainsFunc(logins, holds) && !slices.ContainsFunc(reach.Held, holds)
		},
	}
}

// outside returns those of paths, and of what they are links to, that lie in no project. With two
// histories of one file, a recovery from the second would undo that from the first.
func (k *Keepers) outside(paths []string) (found []string) {
	for _, path := range paths {
		for _, spelling := range slices.Compact([]string{filepath.Join(proc.Physical(filepath.Dir(path)), filepath.Base(path)), proc.Physical(path)}) {
			if IsOutside(k.Of(spelling)) && !k.WouldLeak(spelling) {
				found = append(found, spelling)
			}
		}
	}
	return found
}

// relativeTo returns those of paths that lie below dir, as its history names them. It leaves out keepfs's own.
func relativeTo(dir string, paths []string) (found []string) {
	data, state := proc.Physical(config.DataDir()), proc.Physical(config.StateDir())
	for _, path := range paths {
		if relative, _ := proc.Below(dir, path); relative != "" && !proc.Within(path, data) && !proc.Within(path, state) {
			found = append(found, relative)
		}
	}
	return found
}
