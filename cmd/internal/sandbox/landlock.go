//go:build linux

package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/cmd/internal/run/toolstate"
)

// The versions of Landlock that brought what we need.
const (
	landlockRenames  = 2 // Linux 5.19; before it, no file could move between folders
	landlockTruncate = 3 // Linux 6.2
	landlockSockets  = 9
)

const (
	writeFiles   = ll.AccessFSWriteFile | ll.AccessFSTruncate
	writeFolders = writeFiles | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile | ll.AccessFSRefer |
		ll.AccessFSMakeDir | ll.AccessFSMakeReg | ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeSym
	makeDevices = ll.AccessFSMakeChar | ll.AccessFSMakeBlock
)

const socketGap = "this kernel's cannot hide an agent's daemon, which runs commands outside the sandbox"

// LandlockGaps lists what this kernel's Landlock lets through that a newer one stops.
func LandlockGaps() []string {
	version, _ := ll.LandlockGetABIVersion()
	var gaps []string
	if version < landlockSockets {
		gaps = append(gaps, socketGap)
	}
	if version < landlockTruncate {
		gaps = append(gaps, "before Linux 6.2 it lets a command truncate files anywhere")
	}
	return gaps
}

// landlockPaths returns the paths to grant, and the writable folders that it had to withhold.
// Landlock knows no exceptions, so a folder that holds one is granted entry by entry, and nothing can
// be created directly in it. A protected folder is granted whole: what changes there is kept.
func landlockPaths(p policy, protected []string) (granted, withheld []string) {
	var grant func(path string)
	grant = func(path string) {
		switch {
		case slices.Contains(p.ReadOnly, path):
		case slices.Contains(protected, path) || !holdsAny(path, p.ReadOnly):
			granted = append(granted, path)
		default:
			withheld = append(withheld, path)
			entries, _ := os.ReadDir(path)
			for _, entry := range entries {
				// A rule on a symlink would open up its target.
				if entry.IsDir() || entry.Type().IsRegular() {
					grant(filepath.Join(path, entry.Name()))
				}
			}
		}
	}
	for _, path := range p.Writable {
		grant(path)
	}
	return granted, withheld
}

// landlockRuleset returns a descriptor of rules that allow writing only to paths and to devices.
func landlockRuleset(paths []string) (int, error) {
	version, err := ll.LandlockGetABIVersion()
	if err != nil {
		return -1, fmt.Errorf("the kernel has no Landlock, or it is switched off (%w)", err)
	}
	if version < landlockRenames {
		return -1, errors.New("before Linux 5.19 Landlock forbids moving files between folders")
	}

	var rules []landlock.Rule
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			access := landlock.AccessFSSet(writeFiles)
			if info.IsDir() {
				access = writeFolders
			}
			if version < landlockTruncate {
				access &^= ll.AccessFSTruncate
			}
			rules = append(rules, landlock.PathAccess(access, path).IgnoreIfMissing())
		}
	}
	_, special := devices()
	if os.Getuid() != 0 {
		special = append(special, "/proc") // a process's own settings; root would get the kernel's too
	}
	rules = append(rules, landlock.PathAccess(ll.AccessFSWriteFile, special...).IgnoreIfMissing())

	// ssh stops if it cannot make the socket of a shared connection.
	rules = append(rules, landlock.PathAccess(ll.AccessFSMakeSock, resolve(filepath.Dir(toolstate.KnownHosts()))...).IgnoreIfMissing())

	handled := landlock.Config{HandledAccessFS: writeFolders | makeDevices}
	if hidden := daemonsInUse(); len(hidden) > 0 && version >= landlockSockets {
		handled.HandledAccessFS |= ll.AccessFSResolveUnix
		rules = append(rules, socketsBut("/", hidden)...)
	}
	ruleset, _, err := handled.BestEffort().NewRulesetFD(rules...)
	return ruleset, err
}

// redirectedOutput names the files that output was sent to, so that "> /dev/stderr" still works.
func redirectedOutput() []string {
	var files []string
	for _, link := range []string{"/proc/self/fd/1", "/proc/self/fd/2"} {
		if path, err := os.Readlink(link); err == nil {
			if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
				files = append(files, path)
			}
		}
	}
	return files
}

// enterLandlock lets this thread write only to paths.
func enterLandlock(paths []string) error {
	ruleset, err := landlockRuleset(paths)
	if err != nil {
		return err
	}
	defer unix.Close(ruleset)
	if err := ll.LandlockRestrictSelf(ruleset, 0); err != nil {
		return fmt.Errorf("cannot enter Landlock: %w", err)
	}
	return nil
}

// daemonsInUse returns the agents' daemon folders that hold anything.
func daemonsInUse() []string {
	return slices.DeleteFunc(resolve(toolstate.Daemons()...), isEmpty)
}

// socketsBut returns rules for reaching every socket in dir but those in the hidden folders. Landlock
// asks only about sockets that were made outside the sandbox.
func socketsBut(dir string, hidden []string) (rules []landlock.Rule) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); {
		case slices.Contains(hidden, path):
		case holdsAny(path, hidden):
			rules = append(rules, socketsBut(path, hidden)...)
		case entry.IsDir() || entry.Type() == fs.ModeSocket:
			if _, err := os.Stat(path); err == nil {
				rules = append(rules, landlock.PathAccess(ll.AccessFSResolveUnix, path).IgnoreIfMissing())
			}
		}
	}
	return rules
}
