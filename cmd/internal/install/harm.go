package install

import (
	"bytes"
	"cmp"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// SettingsAt returns the agent's settings that the file is: the user's, those of the project dir
// under any name that links give them, or those of any other folder. A file that is
// keepfs's from end to end is none.
func SettingsAt(file, dir string) (Target, bool) {
	physical := proc.Physical(file)
	for _, a := range agent.Hookable() {
		if strings.HasPrefix(path.Base(a.Hooks.UserFile), "keepfs.") {
			continue
		}
		for _, name := range a.UserFiles() {
			if proc.Physical(filepath.Join(a.Home, name)) == physical {
				return Target{a, "", name}, true
			}
		}
		for _, name := range a.ProjectFiles() {
			if top, ok := strings.CutSuffix(filepath.ToSlash(file), "/"+name); ok || proc.Physical(filepath.Join(dir, name)) == physical {
				return Target{a, cmp.Or(top, dir), name}, true
			}
		}
	}
	return Target{}, false
}

// Harm says what it would do to keepfs's hooks if the file went from one content to another, in
// words that follow "would". It returns "" if they would run as before. No content is no file.
func (t Target) Harm(before, after []byte) string {
	const removes, turnsOff = "remove or alter keepfs's hooks", "turn the hooks off"
	if bytes.Equal(before, after) {
		return ""
	}
	if path.Ext(t.name) == ".toml" {
		if !reflect.DeepEqual(codexSwitches(before), codexSwitches(after)) {
			return turnsOff
		}
		return ""
	}
	had, wasOff := t.hooksIn(before, true)
	has, _ := t.hooksIn(after, t.Agent.Hooks.Comments)
	_, off := t.hooksIn(after, true) // another agent may read the file, and allow comments
	switch {
	case off != "" && off != wasOff:
		return turnsOff
	case slices.ContainsFunc(had, func(hook installedHook) bool {
		return !slices.ContainsFunc(has, func(other installedHook) bool { return reflect.DeepEqual(hook, other) })
	}):
		return removes
	}
	return ""
}

// installedHook is all that decides whether one of keepfs's hooks runs.
type installedHook struct {
	event, matcher, version string
	handler                 map[string]string
}

// hooksIn returns keepfs's hooks in a JSON file, and the setting that turns them off. A file that
// does not parse has neither.
func (t Target) hooksIn(content []byte, comments bool) (hooks []installedHook, offBy string) {
	d, err := parseDocument(content, comments)
	if err != nil {
		return nil, ""
	}
	version := ""
	if value := member(&d.root, "version"); value != nil && t.Agent.Hooks.Format == agent.Flat {
		version = compact(*value)
	}
	for _, s := range subscriptions(t.Agent.Hooks, Full) {
		for _, entry := range elements(member(member(&d.root, "hooks"), s.event)) {
			for _, handler := range append([]hujson.Value{entry}, elements(member(&entry, "hooks"))...) {
				if isOurs(&handler) {
					hooks = append(hooks, installedHook{s.event, stringOf(member(&entry, "matcher")), version, fields(handler)})
				}
			}
		}
	}
	return hooks, hookFile{d, t.Agent}.offBy()
}

// fields returns an object's members, whatever their order and spacing.
func fields(object hujson.Value) map[string]string {
	all := map[string]string{}
	for _, m := range object.Value.(*hujson.Object).Members {
		all[stringOf(&m.Name)] = cmp.Or(stringOf(&m.Value), compact(m.Value))
	}
	return all
}

// codexSwitches returns what in Codex's config.toml can keep a hook from running: the features that
// are off, and which hooks the user has trusted.
func codexSwitches(content []byte) map[string]any {
	type features struct {
		Features struct {
			Hooks  *bool
			Former *bool `toml:"codex_hooks"`
		}
	}
	var file struct {
		features
		Profiles map[string]features
		Hooks    struct{ State map[string]any }
	}
	_ = toml.Unmarshal(config.UTF8(content), &file) // Codex does not start with a broken file
	switches := map[string]any{}
	for hook, state := range file.Hooks.State {
		switches["state "+hook] = state
	}
	note := func(profile string, f features) {
		if on := cmp.Or(f.Features.Hooks, f.Features.Former); on != nil && !*on {
			switches["off "+profile] = true
		}
	}
	note("", file.features)
	for name, profile := range file.Profiles {
		note(name, profile)
	}
	return switches
}
