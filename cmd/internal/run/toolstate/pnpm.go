package toolstate

import (
	"os"
	"path/filepath"
	"regexp"

	"github.com/keepfs/keepfs/cmd/internal/config"
)

// PnpmStore returns the store that pnpm uses for a project on the home folder's disk.
func PnpmStore() string {
	if dir := chosenStore(); dir != "" {
		return dir
	}
	if home := os.Getenv("PNPM_HOME"); filepath.IsAbs(home) {
		return filepath.Join(home, "store")
	}
	return filepath.Join(config.Home("XDG_DATA_HOME", ".local/share"), "pnpm", "store")
}

// PnpmStoreIsNamed reports whether the user has told pnpm where its store is.
func PnpmStoreIsNamed() bool { return chosenStore() != "" }

func chosenStore() string {
	for _, variable := range []string{"pnpm_config_store_dir", "npm_config_store_dir"} {
		if dir := os.Getenv(variable); filepath.IsAbs(dir) {
			return dir
		}
	}
	settings := config.Home("XDG_CONFIG_HOME", ".config")
	for _, file := range []string{config.Home("", ".npmrc"), settings + "/pnpm/rc", settings + "/pnpm/config.yaml"} {
		if dir := storeNamedIn(file); dir != "" {
			return dir
		}
	}
	return ""
}

// PnpmStoreOf returns the store that the project's packages came from, or else the one that pnpm
// would choose. On a mount pnpm must be told, since it takes that for another disk.
func PnpmStoreOf(project string) string {
	if versioned := storeNamedIn(filepath.Join(project, "node_modules", ".modules.yaml")); versioned != "" {
		return filepath.Dir(versioned)
	}
	return PnpmStore()
}

// storeNamedIn returns the absolute folder that a file of pnpm's, in any of its formats, names as the store.
func storeNamedIn(file string) string {
	content, err := os.ReadFile(file)
	if err != nil {
		return ""
	}
	found := regexp.MustCompile(`(?m)^\s*"?(?:storeDir|store-dir)"?\s*[:=]\s*["']?(.+?)["']?,?\s*$`).FindSubmatch(content)
	if found == nil {
		return ""
	}
	dir := config.ExpandHome(string(found[1]))
	if !filepath.IsAbs(dir) {
		return ""
	}
	return dir
}
