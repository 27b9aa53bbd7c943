package run

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/install"
)

// guardClaude returns a command line for Claude Code that adds the guard hook for this run alone,
// and the temporary file that it names, if any. Claude Code reads only one --settings, so the user's
// own, which may name a file relative to dir, is merged in.
func guardClaude(argv []string, dir string) (guarded []string, temporary string, err error) {
	hook, err := install.RunSettings()
	if err != nil {
		return nil, "", err
	}
	rest, own := cutSettingsFlag(argv[1:])
	switch {
	case own == "":
	case strings.HasPrefix(strings.TrimSpace(own), "{"):
		var merged []byte
		merged, err = mergeJSON([]byte(own), []byte(hook))
		hook = string(merged)
	default:
		if !filepath.IsAbs(own) {
			own = filepath.Join(dir, own)
		}
		temporary, err = mergeSettingsFile(own, hook)
		hook = temporary
	}
	if runtime.GOOS == "windows" && temporary == "" && err == nil { // npm's claude.cmd would take the JSON for commands
		temporary, err = writeSettings([]byte(hook))
		hook = temporary
	}
	return slices.Concat([]string{argv[0], "--settings", hook}, rest), temporary, err
}

// cutSettingsFlag takes --settings out of args, and returns its last value.
func cutSettingsFlag(args []string) (rest []string, value string) {
	for i := 0; i < len(args); i++ {
		attached, ok := strings.CutPrefix(args[i], "--settings=")
		switch {
		case args[i] == "--":
			return append(rest, args[i:]...), value
		case ok:
			value = attached
		case args[i] == "--settings" && i+1 < len(args):
			i++
			value = args[i]
		default:
			rest = append(rest, args[i])
		}
	}
	return rest, value
}

// mergeSettingsFile writes a private copy of path with hook added. The file may hold keys, which
// must not go on a command line, where every user can read them.
func mergeSettingsFile(path, hook string) (string, error) {
	own, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	merged, err := mergeJSON(config.UTF8(own), []byte(hook))
	if err != nil {
		return "", err
	}
	return writeSettings(merged)
}

func writeSettings(content []byte) (string, error) {
	if err := os.MkdirAll(config.StateDir(), 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(config.StateDir(), "claude-settings-*.json")
	if err != nil {
		return "", err
	}
	_, err = file.Write(content)
	return file.Name(), errors.Join(err, file.Close())
}

// mergeJSON adds the members and elements of extra, which is an object or an array, to own.
func mergeJSON(own, extra json.RawMessage) (json.RawMessage, error) {
	var elements, extraElements []json.RawMessage
	if json.Unmarshal(extra, &extraElements) == nil {
		if err := json.Unmarshal(own, &elements); err != nil {
			return nil, err
		}
		return json.Marshal(append(elements, extraElements...))
	}
	var members, merged map[string]json.RawMessage
	err := errors.Join(json.Unmarshal(own, &members), json.Unmarshal(extra, &merged))
	if err != nil {
		return nil, err
	}
	for name, value := range members {
		if more, ok := merged[name]; ok {
			value, err = mergeJSON(value, more)
			if err != nil {
				return nil, err
			}
		}
		merged[name] = value
	}
	return json.Marshal(merged)
}
