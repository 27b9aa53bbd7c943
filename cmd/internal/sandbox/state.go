//go:build linux

package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/config"
)

// statePaths lists what agents and toolchains write outside a project. They need not exist.
func statePaths() []string {
	return slices.Concat(stateFolders(), stateFiles())
}

func stateFolders() []string {
	return slices.Concat(agentFolders(), cacheFolders(), []string{filepath.Join(config.StateDir(), "guard")})
}

func agentFolders() []string {
	settings := config.Home("XDG_CONFIG_HOME", ".config")
	data := config.Home("XDG_DATA_HOME", ".local/share")
	state := config.Home("XDG_STATE_HOME", ".local/state")
	return []string{
		config.Home("CLAUDE_CONFIG_DIR", ".claude"), data + "/claude", state + "/claude",
		config.Home("CODEX_HOME", ".codex"),
		config.Home("GEMINI_CLI_HOME", "") + "/.gemini",
		config.Home("CURSOR_CONFIG_DIR", ".cursor"), settings + "/cursor", data + "/cursor-agent",
		settings + "/opencode", data + "/opencode", state + "/opencode",
		config.Home("", ".aider"),
	}
}

// cacheFolders hold only what can be downloaded or built again. Folders of installed programs and
// credentials, such as ~/.cargo/bin and ~/.m2/settings.xml, stay read-only.
func cacheFolders() []string {
	data := config.Home("XDG_DATA_HOME", ".local/share")
	goPath, _, _ := strings.Cut(config.Home("GOPATH", "go"), ":")
	cargo := config.Home("CARGO_HOME", ".cargo")
	gradle := config.Home("GRADLE_USER_HOME", ".gradle")
	folders := []string{
		config.Home("XDG_CACHE_HOME", ".cache"),
		goPath + "/pkg",
		config.Home("npm_config_cache", ".npm"), config.Home("", ".yarn/berry"),
		config.Home("BUN_INSTALL", ".bun") + "/install/cache", data + "/pnpm/store",
		cargo + "/registry", cargo + "/git",
		config.Home("", ".m2/repository"), config.Home("", ".m2/wrapper"),
		gradle + "/caches", gradle + "/daemon", gradle + "/native", gradle + "/wrapper", gradle + "/.tmp",
		config.Home("NUGET_PACKAGES", ".nuget/packages"),
	}
	for _, variable := range []string{
		"GOCACHE", "GOMODCACHE", "GOTMPDIR", "NPM_CONFIG_CACHE", "YARN_CACHE_FOLDER", "DENO_DIR",
		"PIP_CACHE_DIR", "UV_CACHE_DIR", "CARGO_TARGET_DIR", "CCACHE_DIR", "SCCACHE_DIR",
	} {
		if dir := os.Getenv(variable); filepath.IsAbs(dir) {
			folders = append(folders, dir)
		}
	}
	return folders
}

// stateFiles lie in folders that stay read-only, so they can be rewritten but not replaced.
func stateFiles() []string {
	cargo := config.Home("CARGO_HOME", ".cargo")
	return []string{
		claudeSettings(),
		cargo + "/.package-cache", cargo + "/.package-cache-mutate", cargo + "/.global-cache",
	}
}

func claudeSettings() string {
	return config.Home("CLAUDE_CONFIG_DIR", "") + "/.claude.json"
}
