package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/sandbox"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// allowedPaths returns what --allow and the user's settings let a run write.
func (a *app) allowedPaths(flags []string) ([]string, error) {
	var allowed []string
	for _, flag := range flags {
		if flag == "" {
			return nil, usagef("--allow needs a folder, and got an empty name")
		}
		path, err := a.absolute(expandHome(flag)) // the shell leaves --allow=~/x alone
		if err != nil {
			return nil, err
		}
		if _, err := os.Stat(path); os.IsNotExist(err) {
			return nil, fmt.Errorf("--allow: there is no %s: check the name, or create it first", text.Quote(path))
		}
		allowed = append(allowed, physical(path))
	}

	user, err := config.LoadUser()
	if err != nil {
		return nil, err
	}
	for _, setting := range user.Sandbox.Allow {
		path := expandHome(setting)
		if !filepath.IsAbs(path) {
			return nil, fmt.Errorf("%s: sandbox.allow has %q: write a path that starts with / or ~/", config.UserFile(), setting)
		}
		// One settings file may serve several machines.
		if _, err := os.Stat(path); err == nil {
			allowed = append(allowed, physical(path))
		}
	}

	for _, path := range allowed {
		if sandbox.IsSettings(path) {
			return nil, fmt.Errorf("cannot allow %s: a command that could change keepfs's settings could switch its protection off", text.Quote(path))
		}
	}
	return allowed, nil
}

func expandHome(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return config.Home("", path[1:])
	}
	return path
}
