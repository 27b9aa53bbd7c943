package guard

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/guard/effect"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal/class"
)

// zone is what becomes of a file that is deleted somewhere.
type zone int

const (
	outside   zone = iota // lost
	bare                  // lost, in the project
	beneath               // lost: in a mounted project, but the shell sees the bare folder
	hidden                // lost, and the mount above it is dead, so that we cannot look
	mounted               // kept
	temporary             // not missed: temp folders and caches
)

func (z zone) loses() bool { return z < mounted }

type area struct {
	dir  string
	zone zone
}

// places tells the zone of any path.
type places struct {
	project, home string
	mounts        []string
	// areas may nest. The innermost counts, and of two that are the same folder the later.
	areas []area
}

func findPlaces(dir string) *places {
	p := &places{}
	home, _ := os.UserHomeDir() // without one, nothing is special about it
	add := func(z zone, dirs ...string) {
		for _, dir := range dirs {
			if filepath.IsAbs(dir) && dir != filepath.Dir(dir) {
				p.areas = append(p.areas, area{proc.Physical(dir), z})
			}
		}
	}
	add(temporary, os.TempDir(), os.Getenv("XDG_RUNTIME_DIR"), os.Getenv("XDG_CACHE_HOME"))
	if filepath.IsAbs(home) {
		p.home = proc.Physical(home)
		add(outside, home) // even if it lies in a temp folder
		for _, cache := range []string{
			".cache", ".npm", ".cargo/registry", ".cargo/git", ".m2/repository", ".pnpm-store", ".local/share/pnpm/store",
			".yarn/berry/cache", ".bun/install/cache", ".nuget/packages", "go/pkg", "Library/Caches", "Library/Developer/Xcode/DerivedData",
		} {
			p.areas = append(p.areas, area{filepath.Join(p.home, cache), temporary})
		}
	}
	add(temporary, "/tmp", "/var/tmp", "/dev/shm", "/var/cache", "/var/lib/apt/lists")

	for _, mount := range proc.Mounts() {
		if mount.IsProject() {
			p.mounts = append(p.mounts, mount.Dir)
		}
	}
	var marked bool
	p.project, marked = ownProject(dir)
	// A folder in /tmp is a project only if something says so.
	if p.project != p.home && (marked || p.zone(dir) != temporary) {
		add(bare, p.project)
	}
	if agents := agentProject(); agents != "" && agents != p.home {
		add(bare, agents)
	}
	for _, mount := range p.mounts {
		// A mount covers the projects in it.
		p.areas = slices.DeleteFunc(p.areas, func(a area) bool { return a.zone == bare && within(a.dir, mount) })
		p.areas = append(p.areas, area{mount, mountZone(mount)})
	}
	return p
}

// ProjectOf returns the project whose rules apply in the absolute, physical path dir. In a mount of
// many repositories, that is one of them.
func ProjectOf(dir string) string {
	own, _ := ownProject(dir)
	return own
}

func ownProject(dir string) (own string, found bool) {
	own, found = project.Of(dir)
	return git.OwnPart(own, dir), found
}

// agentProject returns the folder that the agent was started in, which its shell may have left.
func agentProject() string {
	for _, name := range []string{"CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR", "CURSOR_PROJECT_DIR"} {
		if dir := os.Getenv(name); filepath.IsAbs(dir) {
			return proc.Physical(dir)
		}
	}
	return ""
}

// mountZone compares the mount with our own current folder, which is the agent's.
func mountZone(mount string) zone {
	cwd, err := os.Readlink("/proc/self/cwd")
	if err != nil || !within(cwd, mount) {
		return mounted
	}
	if _, err := os.Stat("."); err != nil {
		return mounted // on a dead mount, where nothing can be deleted
	}
	switch _, err := os.Stat(mount); {
	case err != nil:
		return hidden
	case proc.Device(".") != proc.Device(mount):
		return beneath
	}
	return mounted
}

func (p *places) area(path string) area {
	var innermost area
	for _, a := range p.areas {
		if len(a.dir) >= len(innermost.dir) && within(path, a.dir) {
			innermost = a
		}
	}
	return innermost
}

func (p *places) zone(path string) zone { return p.area(path).zone }

// name returns path as the user would say it.
func (p *places) name(path string) string {
	switch {
	case path != p.project && within(path, p.project) && p.project != p.home && p.project != filepath.Dir(p.project):
		path = path[len(p.project)+1:]
	case p.home != "" && within(path, p.home):
		path = "~" + path[len(p.home):]
	}
	return effect.Display([]string{filepath.ToSlash(path)})
}

// ancestors returns path and the folders above it, nearest first.
func ancestors(path string) []string {
	all := []string{path}
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		all = append(all, filepath.Dir(path))
	}
	return all
}

// within is proc.Within for the systems whose disks ignore letter case.
func within(path, dir string) bool { return proc.Within(fold(path), fold(dir)) }

func fold(path string) string {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return strings.ToLower(path)
	}
	return path
}

func hasArchive(dir string) bool {
	return git.IsArchive(filepath.Join(dir, class.ArchiveName)) || git.IsArchive(filepath.Join(dir, class.ArchiveFallbackName))
}
