package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/cmd/internal/daemon"
	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

// runMounts are the folders that a run protects.
type runMounts struct {
	app           *app
	force, dryRun bool
	repository    git.Layout
	folders       []string // the one with the project first; none within another
	// held has each mount open, which keeps it from ending as idle, whatever becomes of the supervisor.
	held map[string]*os.File
	made []*os.File // those of held that this run mounted, and did not join
}

// find decides on the folders.
func (m *runMounts) find(also []string) error {
	project, err := m.app.mountTarget("")
	if err != nil {
		return err
	}
	folders := []string{project}
	for _, arg := range also {
		if arg == "" {
			return usagef("--also needs a folder, and got an empty name")
		}
		folder, err := m.app.folder(expandHome(arg))
		if err != nil {
			return err
		}
		folders = append(folders, folder)
	}
	if err := m.findRepository(project); err != nil {
		return err
	}
	folders = append(folders, m.repository.Folders(project)...)
	for i, folder := range folders {
		if mount, ok := proc.KeepfsMount(folder); ok {
			folders[i] = mount.Dir
		}
	}
	m.folders = outermost(folders)
	return nil
}

// findRepository heals the dead mounts that hide where the worktrees are.
func (m *runMounts) findRepository(project string) (err error) {
	for {
		m.repository, err = git.FindLayout(project)
		dead, ok := errors.AsType[*fs.PathError](err)
		if !ok {
			return err
		}
		mount, ok := proc.KeepfsMount(dead.Path)
		if !ok || m.dryRun || m.held[mount.Dir] != nil {
			return err
		}
		if err := m.hold(mount.Dir); err != nil {
			return err
		}
	}
}

// outermost replaces each folder by the outermost one that holds it, without repeats.
func outermost(folders []string) []string {
	var roots []string
	for _, root := range folders {
		for _, other := range folders {
			if proc.Within(root, other) {
				root = other
			}
		}
		if !slices.Contains(roots, root) {
			roots = append(roots, root)
		}
	}
	return roots
}

func (m *runMounts) mount() error { return m.hold(m.folders...) }

// hold mounts folders, side by side, and warns of what that leaves unprotected.
func (m *runMounts) hold(folders ...string) error {
	folders = slices.DeleteFunc(slices.Clone(folders), func(folder string) bool { return m.held[folder] != nil })
	started, failures := make([]daemon.Started, len(folders)), make([]error, len(folders))
	var all sync.WaitGroup
	for i, folder := range folders {
		all.Go(func() {
			started[i], failures[i] = daemon.Start(folder, daemon.Options{Temporary: true, Force: m.force, DryRun: m.dryRun})
		})
	}
	all.Wait()
	for i, folder := range folders {
		if failures[i] == nil {
			m.app.warnUnprotected(folder, started[i], false)
			m.held[folder], failures[i] = os.OpenFile(folder, unix.O_PATH, 0)
			if !started[i].Already {
				m.made = append(m.made, m.held[folder])
			}
		}
	}
	return cmp.Or(failures...)
}

// follow finds the folders that have moved during the run, along with a folder above them.
func (m *runMounts) follow() {
	for i, folder := range m.folders {
		root := m.held[folder]
		now, _ := os.Readlink(fmt.Sprint("/proc/self/fd/", root.Fd()))
		if mount, ok := proc.KeepfsMount(now); ok && mount.Dir == now {
			delete(m.held, folder)
			m.folders[i], m.held[now] = now, root
		}
	}
}

// clearDead takes away the mounts that this run made and whose daemon has died. One that others
// rely on stays: it fails their writes, which the bare folder would take unprotected.
func (m *runMounts) clearDead() {
	for _, folder := range m.folders {
		mount, mounted := proc.KeepfsMount(folder)
		if !mounted || !slices.Contains(m.made, m.held[folder]) || unix.Statfs(folder, new(unix.Statfs_t)) != unix.ENOTCONN {
			continue
		}
		inUse := slices.ContainsFunc(proc.Above(mount), func(user proc.User) bool {
			p, _ := proc.Find(user.PID)
			return p.PID != os.Getpid() && p.Parent != os.Getpid() // our supervisor has a lease on it
		})
		if !inUse && daemon.Stop(folder, false) == nil { // else the report says what is wrong
			fmt.Fprintf(m.app.stderr, "keepfs: the mount of %s died during the run, so the command got errors there from then on.\n", text.Quote(folder))
		}
	}
}

// letGo leaves the mounts to end by themselves once nothing needs them.
func (m *runMounts) letGo() {
	for _, root := range m.held {
		root.Close()
	}
	clear(m.held)
}

// unmount ends the mounts that only this run needed, and says why any of them stays.
func (m *runMounts) unmount() {
	m.letGo()
	_ = os.Chdir("/") // or this process may keep one busy
	failures := make([]error, len(m.folders))
	var all sync.WaitGroup
	for i, folder := range m.folders {
		all.Go(func() { failures[i] = daemon.Release(folder) })
	}
	all.Wait()
	for _, err := range failures {
		if _, busy := errors.AsType[*daemon.BusyError](err); busy {
			fmt.Fprintf(m.app.stderr, "keepfs: %s, so it stays protected, and is unmounted once idle.\n", text.Escape(err.Error()))
		} else if err != nil {
			fmt.Fprintln(m.app.stderr, "keepfs:", text.EscapeLines(err.Error()))
		}
	}
}
