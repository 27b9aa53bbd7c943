//go:build linux

package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// The versions of Landlock that brought what we need.
const (
	landlockRenames  = 2 // Linux 5.19; before it, no file could move between folders
	landlockTruncate = 3 // Linux 6.2
	landlockSignals  = 6 // Linux 6.12
)

const (
	writeFiles   = ll.AccessFSWriteFile | ll.AccessFSTruncate
	writeFolders = writeFiles | ll.AccessFSRemoveDir | ll.AccessFSRemoveFile | ll.AccessFSRefer |
		ll.AccessFSMakeDir | ll.AccessFSMakeReg | ll.AccessFSMakeSock | ll.AccessFSMakeFifo | ll.AccessFSMakeSym
	makeDevices = ll.AccessFSMakeChar | ll.AccessFSMakeBlock
)

// LandlockGaps lists what this kernel's Landlock lets through that a newer one stops.
func LandlockGaps() []string {
	version, _ := ll.LandlockGetABIVersion()
	var gaps []string
	if version < landlockSignals {
		gaps = append(gaps, "before Linux 6.12 it lets a command kill the daemon")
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

	handled := landlock.Config{HandledAccessFS: writeFolders | makeDevices, Scoped: ll.ScopeSignal}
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

// underLandlock calls start on a thread that may write only to paths. The rest of this process
// stays outside, where what start started can send it no signal.
func underLandlock(paths []string, start func() error) error {
	ruleset, err := landlockRuleset(slices.Concat(paths, redirectedOutput()))
	if err != nil {
		return err
	}
	defer unix.Close(ruleset)
	return onSpareThread(func() error {
		if err := unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0); err != nil {
			return err
		}
		if err := ll.LandlockRestrictSelf(ruleset, 0); err != nil {
			return fmt.Errorf("cannot enter Landlock: %w", err)
		}
		return start()
	})
}

// onSpareThread calls work on a thread that ends with it.
func onSpareThread(work func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() != unix.Getpid() {
			done <- work()
			return
		}
		// The main thread never ends, and stands for the process when a signal is checked.
		defer runtime.UnlockOSThread()
		done <- onSpareThread(work)
	}()
	return <-done
}
