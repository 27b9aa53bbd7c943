// Package toolstate knows what agents and everyday tools write outside a project. All paths are
// absolute, and need not exist.
package toolstate

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// Folders hold memory, history, settings and logins. A run may write them, and keeps them by checkpoints.
func Folders() []string {
	folders := []string{GnuPG(), gitHubFolder()}
	docker := config.Home("DOCKER_CONFIG", ".docker")
	if _, err := os.Stat(filepath.Join(docker, "desktop")); err == nil { // it has Docker Desktop's whole disk
		folders = append(folders, filepath.Join(docker, "buildx"), filepath.Join(docker, "contexts"))
	} else {
		folders = append(folders, docker)
	}
	for _, a := range agent.All() {
		folders = append(folders, a.Folders()...)
	}
	return folders
}

// Kept reports whether dir, which is without symlinks, is one of Folders.
func Kept(dir string) bool {
	return slices.ContainsFunc(Folders(), func(folder string) bool {
		resolved, _ := filepath.EvalSymlinks(folder)
		return dir == folder || dir == resolved
	})
}

// Placer returns what finds the rest of a physical path below one of Folders or Logins, slash-separated.
// For a login itself, that is its name.
func Placer() func(file string) (relative string, found bool) {
	places := slices.Concat(Folders(), Logins())
	for i := range places {
		places[i] = proc.Physical(places[i])
	}
	return func(file string) (string, bool) {
		for _, place := range places {
			if relative, found := proc.Below(place, file); found {
				return cmp.Or(relative, filepath.Base(file)), true
			}
		}
		return "", false
	}
}

// NotWorthKeeping returns patterns for the caches, logs and programs in dir, if that is one of Folders.
// They are most of its bytes, and Codex's log is a database that would be a new version after every run.
func NotWorthKeeping(dir string) []string {
	if !Kept(dir) {
		return nil
	}
	return []string{"/.tmp/", "/backups/", "/cache/", "/debug/", "/log/", "/logs/", "/logs_*.sqlite*", "/packages/", "/telemetry/", "/tmp/arg0*/", "/versions/"}
}

// Routine reports whether tools themselves remove or replace the file at the slash-separated path
// relative in their folder, so that its loss is no news.
func Routine(relative string) bool {
	top, _, _ := strings.Cut(relative, "/")
	scratch := []string{"backups", "ide", "locks", "paste-cache", "session-env", "shell-snapshots", "shell_snapshots", "statsig", "todos"}
	if slices.Contains(scratch, top) {
		return true
	}
	// Claude Code notes each running session as sessions/PID.json. Codex's transcripts lie deeper.
	if matched, _ := path.Match("sessions/[0-9]*.*", relative); matched {
		return true
	}
	patterns := []string{"*.lock", "*.pid", "*.tmp", "*.tmp.*", "*-shm", "*-wal", "*-journal", "*cache.json", ".#lk*", "S.*", "random_seed", "*~"}
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, path.Base(relative))
		return matched
	})
}

// Rewrites reports whether tools themselves give such a file new content, as they do when they renew
// a login. They only append to a transcript, and the rest is somebody's work or a key.
func Rewrites(relative string) bool {
	name := strings.TrimPrefix(path.Base(relative), ".")
	return slices.Contains([]string{"", ".json", ".yml", ".yaml", ".toml", ".sqlite", ".db", ".kbx", ".gpg"}, path.Ext(name))
}

// Files lie in folders that stay read-only, so a run can rewrite them but not replace them.
func Files() []string {
	cargo := config.Home("CARGO_HOME", ".cargo")
	files := []string{cargo + "/.package-cache", cargo + "/.package-cache-mutate", cargo + "/.global-cache"}
	for _, a := range agent.All() {
		files = append(files, a.StateFiles...)
	}
	return files
}

// Caches hold only what can be downloaded or built again, Logins aside. Most folders of installed
// programs and credentials, such as ~/.cargo/bin and ~/.m2/settings.xml, are not among them.
func Caches() []string {
	settings := config.Home("XDG_CONFIG_HOME", ".config")
	data := config.Home("XDG_DATA_HOME", ".local/share")
	state := config.Home("XDG_STATE_HOME", ".local/state")
	goPath := filepath.SplitList(config.Home("GOPATH", "go"))[0]
	cargo := config.Home("CARGO_HOME", ".cargo")
	gradle := config.Home("GRADLE_USER_HOME", ".gradle")
	folders := []string{
		config.Home("XDG_CACHE_HOME", ".cache"),
		goPath + "/pkg",
		config.Home("npm_config_cache", ".npm"), config.Home("", ".yarn/berry"),
		config.Home("BUN_INSTALL", ".bun") + "/install/cache", PnpmStore(), state + "/pnpm",
		data + "/uv/python", data + "/uv/tools", data + "/virtualenv", data + "/jupyter/runtime",
		cargo + "/registry", cargo + "/git",
		config.Home("", ".m2/repository"), config.Home("", ".m2/wrapper"),
		gradle + "/caches", gradle + "/daemon", gradle + "/native", gradle + "/wrapper", gradle + "/.tmp",
		config.Home("NUGET_PACKAGES", ".nuget/packages"),
		state + "/gh",
		// Chromium dies without these, whatever profile it is given.
		settings + "/chromium/Crash Reports", settings + "/google-chrome/Crash Reports", settings + "/google-chrome-for-testing/Crash Reports",
	}
	for _, a := range agent.All() {
		folders = append(folders, a.Caches...)
	}
	for _, variable := range []string{
		"GOCACHE", "GOMODCACHE", "GOTMPDIR", "NPM_CONFIG_CACHE", "YARN_CACHE_FOLDER", "DENO_DIR", "PIP_CACHE_DIR",
		"UV_CACHE_DIR", "UV_TOOL_DIR", "UV_PYTHON_INSTALL_DIR", "CARGO_TARGET_DIR", "CCACHE_DIR", "SCCACHE_DIR",
	} {
		if dir := os.Getenv(variable); filepath.IsAbs(dir) {
			folders = append(folders, dir)
		}
	}
	return folders
}

// Daemons are the folders by which agents find a process that runs their commands for them.
func Daemons() []string {
	var folders []string
	for _, a := range agent.All() {
		if a.Daemon != "" {
			folders = append(folders, a.Daemon)
		}
	}
	return folders
}
