package effect

import (
	"path/filepath"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// paths makes absolute paths of names as PowerShell and cmd read them: with either slash, and wildcards.
func (c call) paths(names []string) []string {
	var paths []string
	for _, name := range names {
		if name == "" || c.stopped() {
			continue
		}
		name = expandHome(strings.ReplaceAll(name, `\`, "/"))
		if strings.HasSuffix(name, "*.*") { // which also matches names without a dot
			name = strings.TrimSuffix(name, ".*")
		}
		if strings.HasPrefix(name, "/") && !filepath.IsAbs(name) { // to these shells \tmp is not Git Bash's /tmp
			name = filepath.VolumeName(c.dir) + name
		}
		path := c.absolute(c.dir, name)
		var matches []string
		if strings.ContainsAny(name, "*?[") && !exists(path) {
			matches = c.matching(filepath.Clean(path))
		}
		if len(matches) == 0 {
			matches = []string{path}
		}
		paths = append(paths, matches...)
	}
	return paths
}

// nativeArguments respells the paths among a program's arguments, unless it is another shell.
func nativeArguments(args []string) []string {
	if oneOf(Program(first(args)), "cmd", "pwsh", "powershell", "bash", "sh", "wsl") {
		return args
	}
	respelt := make([]string, len(args))
	for i, arg := range args {
		respelt[i] = expandHome(strings.ReplaceAll(arg, `\`, "/"))
	}
	return respelt
}

// enterIfThere returns the folder that a cd to path leaves these shells in: they carry on if it fails.
func (c call) enterIfThere(path string) string {
	if path == "" || Known(path) && !c.isDir(proc.Physical(path)) {
		return c.dir
	}
	return c.entering(path)
}
