package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/keepfs/keepfs/cmd/internal/proc"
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
	// Path is a pattern as in .gitignore, relative to the file's folder, or an absolute path in that folder.
	Path string `toml:"path"`
	// Action is "deny" (default) or "ask".
	Action string `toml:"action"`
	// Reason is shown to the agent and the user. Default: none.
	Reason string `toml:"reason"`
}

// LoadProject reads the settings in dir. It returns the rules that can be used, and for any others
// an error that names the line and says what is off. A missing file gives no rules.
func LoadProject(dir string) (Project, error) {
	path := filepath.Join(dir, ProjectFile)
	info, err := os.Stat(path)
	if err != nil && !errors.Is(err, os.ErrPermission) {
		return Project{}, nil
	}
	// A cloned repository could make it a link to a device, and so hang the guard.
	if err == nil && (!info.Mode().IsRegular() || info.Size() > maxProjectFile) {
		return Project{}, fmt.Errorf("%s is not a plain file of at most 1 MiB. Its rules are off", path)
	}
	var written, project Project
	if err := decodeFile(path, &written); err != nil {
		return Project{}, fmt.Errorf("%w. Its rules are off until it is mended", err)
	}
	var broken error
	for i, rule := range written.Guard.Rules {
		switch key, problem := rule.normalise(dir); {
		case problem == "":
			project.Guard.Rules = append(project.Guard.Rules, rule)
		case broken == nil:
			broken = fmt.Errorf("%s, line %d: %s. That rule is off until it is mended", path, ruleLine(path, i, key), problem)
		}
	}
	return project, broken
}

// normalise gives a rule of the project at dir one spelling, or says which key is wrong and how.
func (r *Rule) normalise(dir string) (key, problem string) {
	r.Command = strings.Join(strings.Fields(r.Command), " ")
	r.Action = strings.ToLower(strings.TrimSpace(r.Action))
	written := strings.TrimSpace(r.Path)
	pattern, inside := projectPattern(strings.NewReplacer(`\`, "/", "$HOME", "~", "${HOME}", "~").Replace(written), dir)
	r.Path = pattern
	switch {
	case (r.Command == "") == (written == ""):
		return "", "a rule needs either a command or a path"
	case !inside:
		return "path", fmt.Sprintf("the path %q is outside the project: write it from the project's folder, like \"./data\"", written)
	case strings.HasPrefix(written, "!"): // taken for a name, it would match nothing
		return "path", fmt.Sprintf("a rule cannot take exceptions such as %q: name only what it protects", written)
	case written != "" && (!validPattern(pattern) || strings.Contains(pattern, "//") || strings.Contains(pattern, "/./")):
		return "path", fmt.Sprintf("the path %q is not a valid pattern", written)
	case r.Action != "" && r.Action != "deny" && r.Action != "ask":
		return "action", fmt.Sprintf(`the action is %q: write "deny" or "ask"`, r.Action)
	}
	return "", ""
}

// projectPattern returns a rule's path as a pattern for the project at dir, if it lies in there.
func projectPattern(path, dir string) (pattern string, inside bool) {
	rest, inHome := strings.CutPrefix(path, "~/")
	if inHome {
		path = filepath.ToSlash(Home("", "")) + "/" + rest
	}
	names := strings.Split(path, "/")
	if filepath.IsAbs(path) {
		project, _ := os.Stat(dir) // nil is the same file as none
		for i := len(names); i > 1; i-- {
			if above, err := os.Stat(strings.Join(names[:i], "/")); err == nil && os.SameFile(above, project) {
				return projectPattern("./"+strings.Join(names[i:], "/"), dir)
			}
		}
	}
	if path == "." || path == "./" || path == "/" {
		return "**", true
	}
	// As in .gitignore, "/data/x" starts at the project, unless it can only be a place on some disk.
	elsewhere := len(names) > 2 && names[0] == "" && !proc.Exists(filepath.Join(dir, names[1])) &&
		(names[1] == "home" || names[1] == "Users" || names[2] != "" && proc.Exists("/"+names[1]+"/"+names[2]))
	return path, !inHome && !elsewhere && !strings.HasSuffix(names[0], ":") && !slices.Contains(names, "..")
}

// validPattern bounds the groups in braces too, each of which multiplies the work of matching, and
// refuses the control characters that "data\new" turns into.
func validPattern(pattern string) bool {
	return strings.Trim(pattern, "/ ") != "" && doublestar.ValidatePattern(pattern) && strings.Count(pattern, "{") <= 4 &&
		!strings.ContainsFunc(pattern, unicode.IsControl)
}

// ruleLine returns the line of a key of the file's nth rule, or failing that of the rule's header.
func ruleLine(path string, nth int, key string) int {
	content, _ := os.ReadFile(path) // it has just been read
	found, rule := 1, -1
	for i, line := range strings.Split(string(UTF8(content)), "\n") {
		name, _, _ := strings.Cut(line, "=")
		switch name = strings.TrimSpace(name); {
		case strings.HasPrefix(name, "[["), strings.HasPrefix(name, "{"):
			rule++
			if rule == nth {
				found = i + 1
			}
		case rule == nth && key != "" && name == key, rule < 0 && strings.HasSuffix(name, "rule"):
			found = i + 1
		}
	}
	return found
}
