//go:build linux

package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/run/toolstate"
)

// sshPaths lets ssh note new hosts and make the sockets of shared connections, and keeps all else
// in its folder read-only. So keys survive without being copied into an archive.
func sshPaths() (writable, readOnly []string) {
	dir := filepath.Dir(toolstate.KnownHosts())
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); {
		case entry.Type() == fs.ModeSymlink: // only a read-only folder keeps that from being removed
			return resolve(toolstate.KnownHosts()), nil
		case path != toolstate.KnownHosts() && !onlySockets(path, entry):
			readOnly = append(readOnly, path)
		}
	}
	return resolve(dir, toolstate.KnownHosts()), resolve(readOnly...)
}

func onlySockets(path string, entry fs.DirEntry) bool {
	if !entry.IsDir() {
		return entry.Type() == fs.ModeSocket
	}
	entries, err := os.ReadDir(path)
	return err == nil && !slices.ContainsFunc(entries, func(inside fs.DirEntry) bool { return inside.Type() != fs.ModeSocket })
}

// rootsSSHSettings returns the contents of the settings files that ssh reads and root owns. In a
// user namespace they would be nobody's, and ssh stops with "Bad owner or permissions".
func rootsSSHSettings() map[string][]byte {
	found, seen := map[string][]byte{}, map[string]bool{}
	var read func(base, pattern string)
	read = func(base, pattern string) {
		if pattern = config.ExpandHome(pattern); !filepath.IsAbs(pattern) {
			pattern = filepath.Join(base, pattern)
		}
		matches, _ := filepath.Glob(pattern)
		for _, path := range resolve(matches...) {
			info, err := os.Stat(path)
			if seen[path] || err != nil || !info.Mode().IsRegular() {
				continue
			}
			seen[path] = true
			content, err := os.ReadFile(path)
			if err == nil && info.Sys().(*syscall.Stat_t).Uid == 0 && info.Mode()&0o022 == 0 {
				found[path] = content
			}
			for line := range strings.Lines(string(content)) {
				words := strings.Fields(strings.NewReplacer("=", " ", `"`, "").Replace(line))
				if len(words) > 1 && strings.EqualFold(words[0], "include") {
					for _, included := range words[1:] {
						read(base, included)
					}
				}
			}
		}
	}
	read("/etc/ssh", "ssh_config")
	read("/usr/etc/ssh", "ssh_config") // openSUSE
	read(config.Home("", ".ssh"), "config")
	return found
}
