package guard

import (
	"errors"
	"io/fs"
	"os"

	"github.com/keepfs/keepfs/cmd/internal/guard/effect"
	"github.com/keepfs/keepfs/cmd/internal/install"
)

// harmTo says what an effect would do to a file on which protection rests, in words that follow
// "would". It returns "" for a change to an agent's settings that leaves the hooks running.
func (j *judge) harmTo(file string, e effect.Effect) string {
	name := j.name(file)
	settings, found := install.SettingsAt(file, j.project)
	var before []byte
	var err error
	if found {
		before, err = os.ReadFile(file)
	}
	if readable := err == nil || errors.Is(err, fs.ErrNotExist); !found || !readable || !effect.Known(file) {
		return "change or remove " + name + ", on which keepfs's protection rests"
	}
	after, known := "", e.Kind == effect.Remove || e.Kind == effect.Move
	if e.Rewrite != nil {
		content, edited := j.edited[file]
		if !edited {
			content = string(before)
		}
		after, known = e.Rewrite(content)
		j.edited[file] = after
	}
	if !known {
		return "change " + name + " in a way that may turn keepfs's hooks off (for other settings there, use your tool that edits or writes files)"
	}
	if harm := settings.Harm(before, []byte(after)); harm != "" {
		return harm + " in " + name
	}
	return ""
}
