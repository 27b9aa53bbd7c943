package guard

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/guard/effect"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/journal/class"
)

// switchesOff objects to stopping keepfs, and to changing its archive or what configures it.
func (j *judge) switchesOff(e effect.Effect) (objection, bool) {
	var does string
	switch e.Kind {
	case effect.SwitchOff:
		does = "would switch keepfs off, or give up what it has kept"
	case effect.Unmount:
		if j.unmountsKeepfs(e) {
			does = "would switch keepfs off"
		}
	case effect.Remove, effect.Replace, effect.Move, effect.Erase, effect.Overwrite, effect.Edit, effect.Append, effect.Modify:
		var path, harm string
		files := j.vital(e.Path, e.Kind == effect.Remove || e.Kind == effect.Move)
		for _, path = range slices.Compact(slices.Sorted(slices.Values(files))) {
			if harm = j.harmTo(path, e); harm != "" {
				break
			}
		}
		cleans := effect.Program(e.Command[0]) == "git" && slices.Contains(e.Command, "clean")
		if harm == "" || cleans && j.isArchive(path) && j.keptByRun(e) { // the mount hides the archive from git
			break
		}
		does = "would " + harm
		if cleans {
			does += fmt.Sprintf(" (`-e %s` leaves it out, except with -X)", j.name(path))
		}
	}
	if does == "" {
		return objection{}, false
	}
	return objection{Block, cite(e) + " " + does + ". Only the user may do that, in a terminal of their own; there is no bypass.", true}, true
}

// unmountsKeepfs takes fusermount to be aimed at keepfs unless its target is another filesystem, or a script may mount one.
func (j *judge) unmountsKeepfs(e effect.Effect) bool {
	if e.Path == j.project || slices.ContainsFunc(j.mounts, func(mount string) bool { return within(mount, e.Path) }) {
		return true
	}
	isTarget := func(m proc.Mount) bool { return m.Dir == e.Path }
	return e.Script == "" && effect.Program(e.Command[0]) != "umount" && !slices.ContainsFunc(proc.Mounts(), isTarget)
}

// vital returns the archives and settings files that path is or, if it goes as a whole, holds.
// One that is named counts whether or not it exists; one that is only held must exist.
func (j *judge) vital(path string, whole bool) (found []string) {
	for _, file := range j.vitalFiles() {
		if within(path, file) || whole && within(file, path) && proc.Exists(file) {
			found = append(found, file)
		}
	}
	if j.zone(path) == temporary {
		return found
	}
	for _, name := range append(agent.ProjectSettings(), config.ProjectFile) {
		name = string(filepath.Separator) + filepath.FromSlash(name)
		folder := filepath.Dir(name)
		if strings.HasSuffix(fold(path), name) {
			found = append(found, path)
		} else if whole && len(folder) > 1 && strings.HasSuffix(fold(path), folder) {
			found = append(found, filepath.Join(path, filepath.Base(name)))
		}
	}
	for _, above := range ancestors(path) {
		if j.isArchive(above) {
			found = append(found, above)
		}
	}
	if whole && hasArchive(path) {
		found = append(found, filepath.Join(path, class.ArchiveName))
	}
	return found
}

func (j *judge) isArchive(path string) bool {
	name, parent := fold(filepath.Base(path)), filepath.Dir(path)
	isMount := slices.Contains(j.mounts, parent)
	switch {
	case name == class.ArchiveFallbackName, isMount && strings.HasPrefix(name, ".keepfs-"):
		return true
	case name == class.ArchiveName:
		// One that can be seen, and has no FORMAT file, is the project's own.
		return git.IsArchive(path) || !proc.Exists(path) && (isMount || parent == j.project || !effect.Known(parent))
	}
	return false
}

// vitalFiles lists the files of this project and user with their symlinks resolved, since the real
// file may be in a dotfiles repository under any name.
func (j *judge) vitalFiles() []string {
	if j.vitals != nil {
		return j.vitals
	}
	files := append(agent.UserSettings(), config.UserFile(), config.FoldersNote(), config.DataDir())
	for _, name := range []string{class.ArchiveName, class.ArchiveFallbackName} {
		if dir := filepath.Join(j.project, name); git.IsArchive(dir) {
			files = append(files, dir)
		}
	}
	for _, name := range append(agent.ProjectSettings(), config.ProjectFile) {
		if file := filepath.Join(j.project, name); j.zone(j.project) != temporary {
			files = append(files, file)
		}
	}
	for _, file := range files {
		j.vitals = append(j.vitals, file, proc.Physical(file))
	}
	return j.vitals
}
