package health

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/run/toolstate"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal/class"
)

// Caveats returns the caveats that apply to the project dir. With mounted, it adds those of a mount
// that stays, whether dir has one yet or not.
func Caveats(dir string, mounted bool) []string {
	all := []string{linksOutside(dir), leak(dir)}
	if mounted {
		all = append(all, subfolder(dir), pnpm(dir), fileMonitor(dir), otherDisk())
		all = append(all, MachineCaveats(dir)...)
	}
	return withoutBlanks(all)
}

func withoutBlanks(caveats []string) []string {
	return slices.DeleteFunc(caveats, func(caveat string) bool { return caveat == "" })
}

// linksOutside looks at the entries nearest the top, where such links are, and so stays quick.
func linksOutside(dir string) string {
	const enough = 20_000
	var links []string
	var byName class.Tree
	for queue, seen := []string{"."}, 0; len(queue) > 0 && seen < enough; queue = queue[1:] {
		entries, _ := os.ReadDir(filepath.Join(dir, queue[0]))
		seen += len(entries)
		for _, entry := range entries {
			name := filepath.Join(queue[0], entry.Name())
			switch {
			case byName.Git(entry.Name()).Part != class.None || name == class.ArchiveName || class.Generated(filepath.ToSlash(name)):
			case entry.IsDir():
				queue = append(queue, name)
			case entry.Type()&fs.ModeSymlink != 0 && leadsToData(filepath.Join(dir, name), dir):
				links = append(links, text.Quote(name))
			}
		}
	}
	if len(links) == 0 {
		return ""
	}
	return fmt.Sprintf("What these links lead to is outside the project, and is not protected: %s. Protect it as a project of its own, or with 'keepfs run --also'.",
		text.Some(links, 5))
}

// leadsToData passes over links to programs and devices, as in a Python environment.
func leadsToData(link, dir string) bool {
	target, err := filepath.EvalSymlinks(link)
	if err != nil || proc.Within(target, dir) {
		return false
	}
	if _, protected := proc.KeepfsMount(target); protected {
		return false
	}
	info, err := os.Stat(target)
	return err == nil && (info.IsDir() || info.Mode().IsRegular() && info.Mode()&0o111 == 0)
}

func leak(dir string) string {
	retired := project.Retired(dir)
	if len(retired) == 0 {
		return ""
	}
	return fmt.Sprintf("This project's earlier versions are not on its encrypted volume. To give those up for good: %s prune --remove-archive",
		project.KeepfsFor(retired[0]))
}

func subfolder(dir string) string {
	repo, found := git.Find(dir)
	if !found || repo.Root == dir || os.Getenv("GIT_DISCOVERY_ACROSS_FILESYSTEM") != "" {
		return ""
	}
	return fmt.Sprintf("git does not look above a mount, so it finds no repository in here. Mount the top level, %s, instead, or: export GIT_DISCOVERY_ACROSS_FILESYSTEM=1",
		text.Quote(repo.Root))
}

func pnpm(dir string) string {
	if _, err := os.Stat(filepath.Join(dir, "pnpm-lock.yaml")); err != nil || toolstate.PnpmStoreIsNamed() {
		return ""
	}
	return "pnpm takes a mount for another disk, and fails with ERR_PNPM_UNEXPECTED_STORE. Name its store once: pnpm config set --global store-dir " +
		text.Quote(toolstate.PnpmStoreOf(dir))
}

func fileMonitor(dir string) string {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if repo, found := git.Find(dir); !found || !repo.MonitorShunsMounts(ctx) {
		return ""
	}
	return "git's fsmonitor takes a mount for a network disk, and stays off. To use it: git config fsmonitor.allowRemote true"
}

func otherDisk() string {
	caveat := "A mount counts as another disk: 'rsync -x', 'tar --one-file-system' and backups like them skip it, unless you name it."
	if os.Getenv("XDG_CURRENT_DESKTOP") != "" {
		caveat += fmt.Sprintf(" The desktop's trash for it is .Trash-%d, in the project.", os.Getuid())
	}
	return caveat
}
