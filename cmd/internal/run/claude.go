package run

import (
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
	rest, given := cutSettingsFlag(argv[1:])
	own, inFile := []byte(given), given != "" && !strings.HasPrefix(strings.TrimSpace(given), "{")
	if inFile {
		if !filepath.IsAbs(given) {
			given = filepath.Join(dir, given)
		}
		if own, err = os.ReadFile(given); err != nil {
			return nil, "", err
		}
	}
	settings, err := install.RunSettings(own)
	// A file may hold keys, and every user can read a command line. npm's claude.cmd would take JSON for commands.
	if err == nil && (inFile || runtime.GOOS == "windows") {
		temporary, err = writeSettings([]byte(settings))
		settings = temporary
	}
	return slices.Concat([]string{argv[0], "--settings", settings}, rest), temporary, err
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
