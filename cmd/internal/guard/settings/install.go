package settings

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/git"
)

// Target is the settings file that holds the guard for an agent.
type Target struct {
	Agent Agent
	// Project is the project's folder, or "" for the user's settings.
	Project string
}

// Change is an edit of a settings file that has not been made yet.
type Change struct {
	Path string
	// Old and New are the file's content; nil means that there is no file.
	Old, New []byte
	// prior, if set, is what the file held before the guard was first added. It is noted, so that
	// uninstalling leaves those keys and rules, though they look like ours.
	prior []string
}

// Needed reports whether the file would change.
func (c Change) Needed() bool { return !bytes.Equal(c.Old, c.New) }

// RunSettings returns the JSON for `claude --settings` that adds the guard to one run.
func RunSettings() (string, error) {
	path, err := program(false)
	if err != nil {
		return "", err
	}
	d, err := parseDocument(nil, false)
	if err != nil {
		return "", err
	}
	err = errors.Join(d.addHooks(Claude, path), d.addDenyRules(denyRules()))
	return compact(d.root), err
}

// Install plans adding the guard's hooks, and for Claude Code its deny rules.
func (t Target) Install() (Change, error) {
	change, d, err := t.read()
	if err != nil {
		return change, err
	}
	if !d.installed(t.Agent) {
		change.prior = []string{}
		if change.Old != nil {
			change.prior = d.inventory(t.Agent)
		}
	}
	path, err := program(t.Project != "")
	if err != nil {
		return change, err
	}
	if err = d.addHooks(t.Agent, path); err == nil && t.Agent == Claude {
		err = d.addDenyRules(t.denyRules())
	}
	if err != nil {
		return change, refusal(change.Path, err)
	}
	change.New = d.bytes()
	return change, nil
}

func (t Target) denyRules() []string {
	archive := filepath.Join(t.Project, "_archive")
	if _, err := os.Lstat(archive); t.Project == "" || err == nil && !git.IsArchive(archive) {
		return denyRules() // a project may have an _archive of its own
	}
	return append(denyRules(), archiveRule)
}

// Uninstall plans taking out what Install added.
func (t Target) Uninstall() (Change, error) {
	change, d, err := t.read()
	if change.New = change.Old; err != nil || !d.installed(t.Agent) {
		return change, err
	}
	noted, _ := os.ReadFile(priorFile(change.Path)) // there is none if the settings came with a clone
	prior := strings.Split(string(noted), "\n")
	d.remove(t.Agent, prior)
	change.New = d.bytes()
	if rest := compact(d.root); !slices.Contains(prior, "file") && (rest == "{}" || t.Agent == Cursor && rest == `{"version":1}`) {
		change.New = nil
	}
	return change, nil
}

func (t Target) read() (Change, *document, error) {
	folder := filepath.Join(t.Project, t.Agent.folder())
	if t.Project == "" {
		if folder = t.Agent.userFolder(); folder == "" {
			return Change{}, nil, errors.New("there is no home folder: set HOME")
		}
	}
	change := Change{Path: filepath.Join(folder, t.Agent.files()[0])}
	// Write through a link, such as into a dotfiles repository, and not over it.
	if resolved, err := filepath.EvalSymlinks(change.Path); err == nil {
		change.Path = resolved
	} else if _, err := os.Readlink(change.Path); err == nil {
		return change, nil, refusal(change.Path, errors.New("it is a link to nothing"))
	}
	content, err := os.ReadFile(change.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return change, nil, err
	}
	change.Old = content
	d, err := parseDocument(content, t.Agent == Gemini)
	if err != nil {
		return change, nil, refusal(change.Path, err)
	}
	return change, d, nil
}

func refusal(path string, err error) error {
	return fmt.Errorf("%s: %w\nThe file was left as it is. Mend it, and try again", path, err)
}

func priorFile(settings string) string {
	key := sha256.Sum256([]byte(settings))
	return filepath.Join(config.StateDir(), "guard", "installs", fmt.Sprintf("%x", key[:16]))
}

// Apply makes the change in one step: a reader sees the old file or the new one.
func (c Change) Apply() error {
	if !c.Needed() {
		return nil
	}
	if c.New == nil {
		err := os.Remove(c.Path)
		_ = os.Remove(filepath.Dir(c.Path)) // only if that was all it held
		return err
	}
	if note := priorFile(c.Path); c.prior != nil && os.MkdirAll(filepath.Dir(note), 0o700) == nil {
		_ = os.WriteFile(note, []byte(strings.Join(c.prior, "\n")), 0o600) // without it, uninstalling is only less exact
	}
	return replaceFile(c.Path, c.New)
}

func replaceFile(path string, content []byte) error {
	mode := fs.FileMode(0o644)
	if info, err := os.Stat(path); err == nil {
		mode = info.Mode().Perm()
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.tmp")
	if err != nil {
		return err
	}
	_, err = draft.Write(content)
	if err = errors.Join(err, draft.Chmod(mode), draft.Sync(), draft.Close()); err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft.Name()))
	}
	return nil
}
