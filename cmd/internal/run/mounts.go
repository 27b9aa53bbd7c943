package run

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/cmd/internal/health"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// mount is a project that the run holds mounted.
type mount struct {
	root       *os.File
	made       bool   // by this run, and not joined
	newArchive string // its name, if the run has started one in the project
}

func (r *Run) mountOptions() daemon.Options {
	return daemon.Options{Temporary: true, Force: r.Force, AllowOther: r.AllowOther, DryRun: r.DryRun}
}

// mountProjects mounts them side by side. Those that cannot be mounted are left to checkpoints.
func (r *Run) mountProjects() error {
	dirs := r.unmounted()
	started, failures := make([]daemon.Started, len(dirs)), make([]error, len(dirs))
	var all sync.WaitGroup
	for i, dir := range dirs {
		if why := health.Unmountable(dir); why != "" && !isMounted(dir) {
			failures[i] = errors.New(why)
			continue
		}
		all.Go(func() { started[i], failures[i] = daemon.Start(dir, r.mountOptions()) })
	}
	all.Wait()

	var failed error
	for i, dir := range dirs {
		switch {
		case failures[i] == nil:
			failed = errors.Join(failed, r.hold(dir, started[i]))
		case project.Refuse(dir) != nil:
			failed = errors.Join(failed, project.Refuse(dir))
		case isMounted(dir): // a checkpoint could not see beneath that
			failed = errors.Join(failed, failures[i])
		default:
			why := append([]string{text.EscapeLines(failures[i].Error())}, health.AppArmor(dir)...)
			r.warnf("%s is protected by checkpoints, which keep no tool's folder such as node_modules, and no file that comes and goes between two of them. It is not mounted:\n  %s",
				text.Quote(dir), strings.ReplaceAll(strings.Join(why, "\n"), "\n", "\n  "))
		}
	}
	r.spec.Mounted = slices.Sorted(maps.Keys(r.mounts))
	return failed
}

func isMounted(dir string) bool {
	_, mounted := proc.KeepfsMount(dir)
	return mounted
}

// unmounted returns the projects that the run holds no mount of.
func (r *Run) unmounted() []string {
	return slices.DeleteFunc(slices.Clone(r.folders.projects), func(dir string) bool { return r.mounts[dir] != nil })
}

func (r *Run) hold(dir string, started daemon.Started) error {
	root, err := openMount(dir)
	if err != nil {
		return err
	}
	r.mounts[dir] = &mount{root, !started.Already, started.NewArchive}
	r.Mounted(dir, started)
	if mount, _ := project.MountOf(dir); r.AllowOther && started.Already && !mount.AllowOther {
		r.warnf("%s was already mounted without --allow-other, so other users cannot enter it. Unmount it first.", text.Quote(dir))
	}
	return nil
}

// followMounts finds the projects that have moved during the run, along with a folder above them.
func (r *Run) followMounts() {
	for before, held := range maps.Clone(r.mounts) {
		now, _ := os.Readlink(fmt.Sprint("/proc/self/fd/", held.root.Fd()))
		if _, mounted := project.MountOf(now); !mounted || now == before {
			continue
		}
		delete(r.mounts, before)
		r.mounts[now] = held
		for _, list := range [][]string{r.folders.projects, r.spec.Run.Folders, r.spec.Mounted, r.spec.Protected} {
			if i := slices.Index(list, before); i >= 0 {
				list[i] = now
			}
		}
	}
}

func (r *Run) clearDeadMounts() {
	for dir, held := range r.mounts {
		if held.made && clearIfDead(dir) {
			r.warnf("the mount of %s died during the run, so the command got errors there from then on.", text.Quote(dir))
		}
	}
}

// Close ends the run, and leaves the mounts to end by themselves once nothing needs them.
func (r *Run) Close() {
	r.end()
	r.dropLogins()
	for _, held := range r.mounts {
		held.root.Close()
	}
	clear(r.mounts)
}

// unmount ends the mounts that only this run needed, and says why any of them stays.
func (r *Run) unmount() {
	mounts := maps.Clone(r.mounts)
	r.Close()
	_ = os.Chdir("/") // or this process may keep one busy
	failures := make([]error, len(r.spec.Mounted))
	var all sync.WaitGroup
	for i, dir := range r.spec.Mounted {
		all.Go(func() { failures[i] = daemon.Release(dir) })
	}
	all.Wait()
	for _, err := range failures {
		if _, busy := errors.AsType[*daemon.BusyError](err); busy {
			r.warnf("%s, so it stays protected, and is unmounted once idle.", text.Escape(err.Error()))
		} else if err != nil {
			fmt.Fprintln(r.Stderr, "keepfs:", text.EscapeLines(err.Error()))
		}
	}
	for dir, held := range mounts {
		if held.newArchive != "" && proc.Exists(filepath.Join(dir, held.newArchive)) { // one that stayed empty is removed again
			r.warnf("old versions, old secrets too, are now in %s. Leave it out of what you ship: use tar --exclude=%[2]s, and put /%[2]s in .dockerignore.",
				text.Quote(filepath.Join(dir, held.newArchive)), held.newArchive)
		}
	}
}
