package daemon

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// Start makes sure that dir is mounted, and returns once it serves.
func Start(dir string, options Options) (Started, error) {
	return StartWith(dir, options, func(Started) (Opened, error) { return spawn(dir, options) })
}

// StartWith is Start with a mount function of the caller's.
func StartWith(dir string, options Options, mount func(Started) (Opened, error)) (started Started, err error) {
	started, err = join(dir, options)
	if err != nil || started.Already || started.Healed && options.DryRun {
		return started, err
	}
	err = cmp.Or(project.Refuse(dir), checkFolder(dir), CheckFUSE())
	if err == nil {
		started.Beneath, err = checkBeneath(dir, "", options)
	}
	if err == nil && !options.DryRun {
		started.Opened, err = mount(started)
	}
	if _, mounted := project.MountOf(dir); err != nil && mounted { // another command was quicker
		if joined, joinErr := join(dir, options); joinErr != nil || joined.Already {
			return joined, joinErr
		}
	}
	return started, err
}

// clearDead unmounts dir if its daemon is dead. A lock on the folder above keeps it from taking
// a mount that another command has just made instead.
func clearDead(dir string) error {
	if parent, err := os.Open(filepath.Dir(dir)); err == nil {
		defer parent.Close()
		for start := time.Now(); time.Since(start) < 5*time.Second; time.Sleep(5 * time.Millisecond) {
			if !errors.Is(unix.Flock(int(parent.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
				break
			}
		}
	}
	if dead, err := project.IsDead(dir); !dead {
		return err
	}
	if err := unmount(dir, true); err != nil {
		return fmt.Errorf("clear away the dead mount on %s: %w", text.Quote(dir), err)
	}
	return nil
}

// join takes hold of dir's mount if it has a live one, and clears away a dead one.
func join(dir string, options Options) (started Started, err error) {
	for ; ; time.Sleep(10 * time.Millisecond) {
		client, err := project.Dial(dir)
		if err == nil {
			mount, _ := project.MountOf(dir)
			// Whatever is beneath a mount that stays as it is can be no reason to fail.
			options.Force = options.Force || !options.Temporary
			started.Beneath, err = checkBeneath(dir, mount.Device, options)
			err = cmp.Or(client.CheckVersion(), err)
			if err == nil && !options.DryRun {
				started.Already, err = client.Hold(!options.Temporary)
			}
			started.Already = started.Already || options.DryRun
			err = errors.Join(err, client.Close())
		}
		_, dead := errors.AsType[*project.DeadError](err)
		switch {
		case errors.Is(err, project.ErrNotMounted):
			return started, nil
		case dead && options.DryRun:
			return Started{Healed: true}, nil
		case dead:
			if err := clearDead(dir); err != nil {
				return started, err
			}
			started.Healed = true
		case err != nil || started.Already:
			return started, err
		}
	}
}

func checkFolder(dir string) error {
	name := text.Quote(dir)
	if outer, ok := proc.KeepfsMount(dir); ok {
		return fmt.Errorf("%s is already protected, as part of %s: use that project, or unmount it first", name, text.Quote(outer.Dir))
	}
	for _, mount := range proc.Mounts() {
		if mount.Dir != dir && proc.Within(mount.Dir, dir) && !covered(mount) {
			if mount.Keepfs() {
				return fmt.Errorf("%s holds %s, which keepfs already protects: unmount that first", name, text.Quote(mount.Dir))
			}
			return fmt.Errorf("%s has another disk (%s) mounted at %s, which keepfs would hide: unmount it, or protect a folder without it",
				name, text.Escape(mount.Type), text.Quote(mount.Dir))
		}
	}
	switch err := unix.Access(dir, unix.R_OK|unix.W_OK|unix.X_OK); {
	case errors.Is(err, unix.EROFS):
		return fmt.Errorf("%s is on a read-only disk, so nothing can be lost or kept there: remount it writable first", name)
	case errors.Is(err, unix.EACCES):
		return fmt.Errorf("%s is read-only for this user, and the archive has to go in it: chmod u+rwx it, or run keepfs as its owner", name)
	case err != nil:
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// covered reports whether a later mount above it has put mount out of sight.
func covered(mount proc.Mount) bool {
	var st unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, mount.Dir, unix.AT_STATX_DONT_SYNC|unix.AT_NO_AUTOMOUNT, 0, &st)
	const isRoot = unix.STATX_ATTR_MOUNT_ROOT
	return errors.Is(err, unix.ENOENT) || err == nil && st.Attributes_mask&isRoot != 0 && st.Attributes&isRoot == 0
}

// checkBeneath returns the processes in the bare folder, or an error if one must not be left there.
func checkBeneath(dir, mountDevice string, options Options) (proc.Users, error) {
	users := slices.DeleteFunc(proc.Beneath(dir, mountDevice, false), func(user proc.User) bool { return user.Name == "keepfs" })
	if mountDevice == "" && !options.Force {
		users = append(users, proc.HiddenLockers(dir)...)
	}
	for _, user := range users {
		if user.Shares != "" && !options.Force {
			return nil, fmt.Errorf("%s has locked or mapped %s. Locks do not cross a mount, so a second program could "+
				"damage that file.\nStop it, and start it again once the project is mounted; or add --force",
				proc.Users{user}, text.Quote(user.Shares))
		}
	}
	return users, nil
}

// spawn starts the daemon, and waits for it to say that it serves, or why not.
func spawn(dir string, options Options) (opened Opened, err error) {
	self, err := os.Executable()
	if err != nil {
		return opened, err
	}
	news, report, err := os.Pipe()
	if err != nil {
		return opened, err
	}
	defer news.Close()
	command := exec.Command(self, ServeCommand, dir,
		fmt.Sprint("--temporary=", options.Temporary), fmt.Sprint("--allow-other=", options.AllowOther))
	command.Dir, command.Stderr, command.SysProcAttr = "/", report, &syscall.SysProcAttr{Setsid: true}
	err = startTuned(command)
	report.Close()
	if err != nil {
		return opened, err
	}
	go func() { _ = command.Wait() }() // it says how it fares through the pipe
	said, err := io.ReadAll(news)
	if err != nil {
		return opened, err
	}
	lastLine := string(said[bytes.LastIndexByte(bytes.TrimSpace(said), '\n')+1:])
	if _, err := fmt.Sscanf(lastLine, readyMessage, &opened.NewArchive, &opened.Orphans); err == nil {
		return opened, nil
	}
	why := strings.TrimSpace(strings.ReplaceAll(string(said), "keepfs: ", ""))
	switch {
	case strings.Contains(why, "user_allow_other"):
		return opened, errors.New("--allow-other needs the line user_allow_other in /etc/fuse.conf")
	case why == "" || strings.Contains(why, "fusermount"):
		return opened, fmt.Errorf("cannot mount %s: %s\nRun 'keepfs doctor' to see what this machine lacks", text.Quote(dir), why)
	}
	return opened, errors.New(why)
}
