//go:build !linux

package daemon

import (
	"errors"
	"log"
)

var errNeedsLinux = errors.New("only Linux can mount a project. Here, 'keepfs enable' and 'keepfs checkpoint' protect it by checkpoints")

// CheckFUSE says that this system cannot mount.
func CheckFUSE() error { return errNeedsLinux }

// Start says that this system cannot mount.
func Start(string, Options) (Started, error) { return Started{}, errNeedsLinux }

// StartWith says that this system cannot mount.
func StartWith(string, Options, func(Started) (Opened, error)) (Started, error) {
	return Started{}, errNeedsLinux
}

// Serve says that this system cannot mount.
func Serve(string, Options, *log.Logger, func(Opened)) error { return errNeedsLinux }

// Background says that this system cannot mount.
func Background(string, Options) error { return errNeedsLinux }

// Stop says that this system cannot mount.
func Stop(string, bool) error { return errNeedsLinux }

// Release finds no mount to release.
func Release(string) error { return nil }

// FreeStuck finds no mount to free.
func FreeStuck() error { return nil }

// StandBy says that this system cannot mount.
func StandBy(string) error { return errNeedsLinux }
