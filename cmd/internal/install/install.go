// Package install adds keepfs's hooks and skill to coding agents and takes them out again. It
// also sets up what keepfs does unasked: the daily prune, and mounting projects again after a reboot.
package install

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/journal/class"
)

// Target is a settings file that can hold an agent's hooks.
type Target struct {
	Agent agent.Agent
	// project is the project's folder, or "" for the user's settings.
	project string
	// name is relative to the project, or to the agent's home.
	name string
}

// User returns the agent's file for all projects.
func User(a agent.Agent) Target { return Target{a, "", a.Hooks.UserFile} }

// Project returns the files that the agent needs for the project in dir, wherever in it the agent starts.
func Project(a agent.Agent, dir string) []Target {
	targets := []Target{{a, dir, a.Hooks.ProjectFile}}
	if a.Hooks.SubfolderFile != "" {
		targets = append(targets, Target{a, dir, a.Hooks.SubfolderFile})
	}
	return targets
}

// file is the parsed content of a Target.
type file interface {
	installed() (program string, level Level)
	offBy() string
	// inventory lists what the file has that uninstall could take for ours.
	inventory() []string
	install(level Level, program string, denied []string) ([]byte, error)
	// uninstall leaves the inventory in prior. It returns nil if the file should go.
	uninstall(prior []string) []byte
}

// Change is an edit of a settings file that has not been made yet.
type Change struct {
	Path string
	// Old and New are the file's content; nil means that there is no file.
	Old, New []byte
	// OffBy names a setting in the file that turns all of its hooks off.
	OffBy string
	// prior, if set, is what the file held before the hooks were first added. It is noted, so that
	// uninstalling leaves those keys and rules, though they look like ours.
	prior []string
	// keepFolder is set if the file's folder is the agent's home, which stays even if it is left empty.
	keepFolder bool
	// madeFolders were made for the file, the innermost first. They go with it, if they hold nothing else.
	madeFolders []string
	// linked is set if Path was reached through a link, which must not be left dangling.
	linked bool
}

// Needed reports whether the file would change.
func (c Change) Needed() bool { return !bytes.Equal(c.Old, c.New) }

// RunSettings returns the JSON for `claude --settings` that gives one run the hooks of `enable`,
// beside the user's own settings for it, if any.
func RunSettings(own []byte) (string, error) {
	program, err := Program()
	if err != nil {
		return "", err
	}
	d, err := parseDocument(own, false)
	if err != nil {
		return "", err
	}
	_, err = hookFile{d, agent.Find(agent.Claude)}.install(Full, program, denyRules())
	return compact(d.root), err
}

// Installation is what a settings file has keepfs do.
type Installation struct {
	Path  string
	Level Level
	// Program is the path or name by which it calls keepfs.
	Program string
	// OffBy is as in Change.
	OffBy string
}

// Installed reads the file.
func (t Target) Installed() (Installation, error) {
	change, f, err := t.read()
	if err != nil {
		return Installation{}, err
	}
	program, level := f.installed()
	return Installation{change.Path, level, program, change.OffBy}, nil
}

// Enabled reports whether `keepfs enable` covers the agent. Settings that cannot be read do not.
func Enabled(a agent.Agent) bool {
	found, _ := User(a).Installed()
	return found.Level == Full
}

// Install plans adding the hooks, and for Claude Code its deny rules. It never lowers the file's level.
func (t Target) Install(level Level) (Change, error) {
	change, f, err := t.read()
	if err != nil {
		return change, err
	}
	_, present := f.installed()
	if present == Off {
		change.prior = []string{}
		if change.Old != nil {
			change.prior = f.inventory()
		}
	} else if settings, ok := f.(hookFile); ok {
		settings.dropFormerRules(readPrior(change.Path))
	}
	program, err := Program()
	if err != nil {
		return change, err
	}
	if _, ok := onPath(); ok && t.project != "" {
		program = "keepfs" // teammates have it elsewhere
	}
	change.New, err = f.install(max(level, present), program, t.denyRules())
	if err != nil {
		return change, refusal(change.Path, err)
	}
	return change, nil
}

func (t Target) denyRules() []string {
	if t.Agent.Name != agent.Claude || t.name == t.Agent.Hooks.SubfolderFile {
		return nil
	}
	archive := filepath.Join(t.project, class.ArchiveName)
	if _, err := os.Lstat(archive); t.project == "" || err == nil && !git.IsArchive(archive) {
		return denyRules() // a project may have an _archive of its own
	}
	return append(denyRules(), archiveRule)
}

// Uninstall plans taking out what Install added.
func (t Target) Uninstall() (Change, error) {
	change, f, err := t.read()
	change.New = change.Old
	if change.Old != nil && !bytes.Contains(config.UTF8(change.Old), []byte("keepfs")) && err != nil {
		return change, nil // it may be broken, but holds nothing of ours
	}
	if err != nil {
		return change, err
	}
	if _, level := f.installed(); level != Off {
		change.New = f.uninstall(readPrior(change.Path))
	}
	if change.New == nil && change.linked {
		change.New = []byte{}
		if t.Agent.Hooks.Format != agent.Plugin {
			change.New = []byte("{}\n")
		}
	}
	return change, nil
}

func (t Target) read() (Change, file, error) {
	if _, err := os.UserHomeDir(); err != nil && t.project == "" {
		return Change{}, nil, errors.New("there is no home folder: set HOME")
	}
	change := Change{Path: filepath.Join(cmp.Or(t.project, t.Agent.Home), t.name)}
	change.keepFolder = filepath.Dir(change.Path) == t.Agent.Home
	// Write through a link, such as into a dotfiles repository, and not over it.
	if _, err := os.Readlink(change.Path); err == nil {
		resolved, err := filepath.EvalSymlinks(change.Path)
		if err != nil {
			return change, nil, refusal(change.Path, errors.New("it is a link to nothing"))
		}
		change.Path, change.linked = resolved, true
	}
	content, err := os.ReadFile(change.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return change, nil, err
	}
	change.Old = content
	f, err := t.parse(content)
	if err != nil {
		return change, nil, refusal(change.Path, err)
	}
	change.OffBy = f.offBy()
	return change, f, nil
}

func (t Target) parse(content []byte) (file, error) {
	if t.Agent.Hooks.Format == agent.Plugin {
		return parsePlugin(content)
	}
	d, err := parseDocument(content, t.Agent.Hooks.Comments)
	return hookFile{d, t.Agent}, err
}

func refusal(path string, err error) error {
	return fmt.Errorf("%s: %w. Mend the file first; keepfs leaves it as it is", path, err)
}

func readPrior(settings string) []string {
	noted, _ := os.ReadFile(priorFile(settings)) // there is none if the settings came with a clone
	return strings.Split(string(noted), "\n")
}

func priorFile(settings string) string {
	if folder, err := filepath.EvalSymlinks(filepath.Dir(settings)); err == nil {
		settings = filepath.Join(folder, filepath.Base(settings))
	}
	key := sha256.Sum256([]byte(settings))
	return filepath.Join(config.StateDir(), "guard", "installs", fmt.Sprintf("%x", key[:16]))
}

// Apply makes the change in one step: a reader sees the old file or the new one.
func (c Change) Apply() error {
	if !c.Needed() {
		return nil
	}
	// Renaming over the file would succeed.
	if info, err := os.Stat(c.Path); err == nil && info.Mode()&0o200 == 0 {
		return fmt.Errorf("%s is read-only, so keepfs leaves it as it is. Make it writable, and try again", c.Path)
	}
	if c.New == nil {
		err := os.Remove(c.Path)
		if folder, statErr := os.Lstat(filepath.Dir(c.Path)); !c.keepFolder && statErr == nil && folder.IsDir() {
			_ = os.Remove(filepath.Dir(c.Path)) // only if that was all it held
		}
		for _, folder := range c.madeFolders {
			_ = syscall.Rmdir(folder) // unlike os.Remove, it leaves a link
		}
		return err
	}
	if err := replaceFile(c.Path, c.New); err != nil {
		return err
	}
	if note := priorFile(c.Path); c.prior != nil && os.MkdirAll(filepath.Dir(note), 0o700) == nil {
		_ = os.WriteFile(note, []byte(strings.Join(c.prior, "\n")), 0o600) // without it, uninstalling is only less exact
	}
	return nil
}

func replaceFile(path string, content []byte) error {
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return proc.WriteWhole(path, mode, content)
}
