package daemon

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// Stop unmounts dir, alive or dead, and waits until its archive is at rest. It fails with
// ErrNotMounted or a BusyError. With dryRun it only checks.
func Stop(dir string, dryRun bool) error { return stop(dir, true, dryRun) }

// Release is Stop for a temporary mount that no run needs any more. It leaves any other alone.
func Release(dir string) error {
	if err := stop(dir, false, false); !errors.Is(err, project.ErrNotMounted) {
		return err
	}
	return nil
}

func stop(dir string, insist, dryRun bool) error {
	mount, err := project.FindMount(dir)
	if err != nil {
		return err
	}
	client, err := project.Dial(dir)
	if _, dead := errors.AsType[*project.DeadError](err); dead && insist {
		if dryRun {
			return nil
		}
		if err := clearDead(dir); err != nil {
			return err
		}
		project.Rest(dir)
		return nil
	} else if err != nil {
		return err
	}
	info, err := client.Info()
	leave := false
	if err == nil {
		leave, err = client.AskToLeave(insist)
	}
	if err := errors.Join(err, client.Close()); err != nil || !leave {
		return err
	}
	if dryRun {
		if users := others(proc.Above(mount), info); len(users) > 0 {
			return &BusyError{dir, users}
		}
		return nil
	}
	daemon, _ := unix.PidfdOpen(info.PID, 0)
	defer unix.Close(daemon)
	if err := unmountIdle(mount, info); err != nil {
		return err
	}
	if err := awaitExit(dir, info.PID, daemon); err != nil {
		return err
	}
	project.Rest(dir) // another release's daemon has not
	return nil
}

// awaitExit waits for the daemon behind pidfd, so that whatever comes next finds the archive
// closed. A large one takes a while to index.
func awaitExit(dir string, pid, pidfd int) error {
	for pidfd >= 0 {
		const milliseconds = 3500
		ended, err := unix.Poll([]unix.PollFd{{Fd: int32(pidfd), Events: unix.POLLIN}}, milliseconds)
		if ended > 0 || err != nil && !errors.Is(err, unix.EINTR) {
			return err
		}
		if daemon, _ := proc.Find(pid); daemon.Stopped {
			return fmt.Errorf("%s is unmounted, but its daemon (pid %d) has been stopped with the archive open.\n"+
				"To go on: kill -CONT %[2]d", text.Quote(dir), pid)
		}
	}
	return nil
}

func others(users proc.Users, daemon project.Info) proc.Users {
	return slices.DeleteFunc(users, func(user proc.User) bool { return user.PID == daemon.PID })
}

func unmountIdle(mount proc.Mount, daemon project.Info) error {
	if proc.Device(".") == mount.Device {
		if err := os.Chdir("/"); err != nil {
			return err
		}
	}
	// A process that has just ended, or a file that has just been closed, takes a moment to let go.
	for wait := 5 * time.Millisecond; ; wait *= 2 {
		err := unmount(mount.Dir, false)
		now, findErr := project.FindMount(mount.Dir)
		if err == nil || errors.Is(findErr, project.ErrNotMounted) || findErr == nil && now.ID != mount.ID {
			return nil
		} else if !errors.Is(err, unix.EBUSY) {
			return fmt.Errorf("unmount %s: %w", text.Quote(mount.Dir), err)
		}
		if users := others(proc.Above(mount), daemon); len(users) > 0 && wait > 10*time.Millisecond || wait > time.Second/2 {
			return &BusyError{mount.Dir, users}
		}
		time.Sleep(wait)
	}
}
