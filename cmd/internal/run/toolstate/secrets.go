package toolstate

import (
	"os"
	"path/filepath"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// GnuPG returns gpg's folder.
func GnuPG() string { return config.Home("GNUPGHOME", ".gnupg") }

// IsGnuPG reports whether the physical path dir is that folder.
func IsGnuPG(dir string) bool { return dir == proc.Physical(GnuPG()) }

// GnuPGKeys returns the folder of gpg's secret keys.
func GnuPGKeys() string { return filepath.Join(GnuPG(), "private-keys-v1.d") }

// KnownHosts returns the file in which ssh notes the hosts that it has met.
func KnownHosts() string { return config.Home("", ".ssh/known_hosts") }

func gitHubFolder() string {
	if dir := os.Getenv("GH_CONFIG_DIR"); filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(config.Home("XDG_CONFIG_HOME", ".config"), "gh")
}

// Logins are the tokens and keys that a run may write. They have a copy only while one lasts.
func Logins() []string {
	huggingFace := filepath.Join(config.Home("XDG_CACHE_HOME", ".cache"), "huggingface")
	files := []string{
		KnownHosts(), GnuPG(), filepath.Join(huggingFace, "token"), filepath.Join(huggingFace, "stored_tokens"),
		filepath.Join(gitHubFolder(), "hosts.yml"), filepath.Join(config.Home("DOCKER_CONFIG", ".docker"), "config.json"),
	}
	for _, a := range agent.All() {
		files = append(append(files, a.StateFiles...), a.Logins...)
	}
	return files
}

// KeyFolders hold little else than keys.
func KeyFolders() []string {
	return []string{
		config.Home("", ".ssh"), GnuPG(), config.Home("", ".aws"), config.Home("", ".azure"), config.Home("", ".kube"),
		config.Home("PASSWORD_STORE_DIR", ".password-store"), config.Home("", "Library/Keychains"),
		filepath.Join(config.Home("XDG_CONFIG_HOME", ".config"), "gcloud"),
		filepath.Join(config.Home("XDG_DATA_HOME", ".local/share"), "keyrings"),
	}
}
