package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// ProjectFile is the name of a project's settings. They can only add protection, since an agent or
// a cloned repository can write them.
const ProjectFile = ".keepfs.toml"

const maxProjectFile = 1 << 20

// Project holds a project's own settings.
type Project struct {
	Guard struct {
		Rules []Rule `toml:"rule"`
	} `toml:"guard"`
}

// Rule makes the guard object to a command, or to changing a path. It has one of the two.
type Rule struct {
	// Command is how a simple command starts; * stands for any text.
	Command string `toml:"command"`
	// Path is a pattern as in .gitignore, relative to the file's folder.
	Path string `toml:"path"`
	// Action is "deny" (default) or "ask".
	Action string `toml:"action"`
	// Reason is shown to the agent and the user. Default: none.
	Reason string `toml:"reason"`
}

// LoadProject reads the settings in dir. A missing file gives none, and so does a broken one,
// with an error that names its line.
func LoadProject(dir string) (Project, error) {
	path := filepath.Join(dir, ProjectFile)
	info, err := os.Stat(path)
	if err != nil && !errors.Is(err, os.ErrPermission) {
		return Project{}, nil
	}
	// A cloned repository could make it a link to a device, and so hang the guard.
	if err == nil && (!info.Mode().IsRegular() || info.Size() > maxProjectFile) {
		return Project{}, fmt.Errorf("%s is not a plain file of at most 1 MiB", path)
	}
	var project Project
	if err := decodeFile(path, &project); err != nil {
		return Project{}, err
	}
	for i := range project.Guard.Rules {
		if key, problem := project.Guard.Rules[i].normalise(); problem != "" {
			return Project{}, fmt.Errorf("%s, line %d: %s", path, ruleLine(path, i, key), problem)
		}
	}
	return project, nil
}

// normalise gives r one spelling, or says which key is wrong and how.
func (r *Rule) normalise() (key, problem string) {
	r.Command = strings.Join(strings.Fields(r.Command), " ")
	r.Path = strings.ReplaceAll(strings.TrimSpace(r.Path), `\`, "/")
	r.Action = strings.ToLower(strings.TrimSpace(r.Action))
	if r.Path == "." || r.Path == "./" || r.Path == "/" {
		r.Path = "**"
	}
	switch {
	case (r.Command == "") == (r.Path == ""):
		return "", "a rule needs either a command or a path"
	case !doublestar.ValidatePattern(r.Path):
		return "path", fmt.Sprintf("the path %q is not a valid pattern", r.Path)
	case strings.HasPrefix(r.Path, "~/"), slices.Contains(strings.Split(r.Path, "/"), ".."):
		return "path", fmt.Sprintf("the path %q is outside the project", r.Path)
	case r.Action != "" && r.Action != "deny" && r.Action != "ask":
		return "action", fmt.Sprintf(`the action is %q: write "deny" or "ask"`, r.Action)
	}
	return "", ""
}

// ruleLine returns the line of a key of the file's nth rule, or failing that of the rule's header.
func ruleLine(path string, nth int, key string) int {
	content, _ := os.ReadFile(path) // it has just been read
	found, rule := 1, -1
	for i, line := range strings.Split(string(UTF8(content)), "\n") {
		name, _, _ := strings.Cut(line, "=")
		switch name = strings.TrimSpace(name); {
		case strings.HasPrefix(name, "[["), strings.HasPrefix(name, "{"):
			if rule++; rule == nth {
				found = i + 1
			}
		case rule == nth && key != "" && name == key, rule < 0 && strings.HasSuffix(name, "rule"):
			found = i + 1
		}
	}
	return found
}
