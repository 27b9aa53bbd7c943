package guard

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/cmd/internal/guard/effect"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

// maxCounted is how many lost files are enough to make the point.
const maxCounted = 1000

// loss is what a command line would take for good.
type loss struct {
	git.Summary
	first effect.Effect
	zone  zone // the least protected one
	names []string
	seen  map[string]bool
}

// losesFiles objects to deleting what only this disk holds, where no mount would keep it.
func (j *judge) losesFiles(effects []effect.Effect) (objection, bool) {
	l := loss{zone: mounted, seen: map[string]bool{}}
	scanner := &git.Scanner{Project: j.project, Skip: j.safeThroughout}
	for _, e := range effects {
		// In a project, giving a file new content is the agent's ordinary work.
		destroys := e.Kind == effect.Remove || e.Kind == effect.Erase || e.Kind == effect.Overwrite && j.zone(e.Path) == outside
		if !destroys || j.ctx.Err() != nil {
			continue
		}
		j.kept = j.kept || j.zone(e.Path) == mounted
		if j.keptByRun(e) {
			j.kept = true
			continue
		}
		// Installing a new build of a program replaces the old one.
		if j.safeThroughout(e.Path) || e.Kind == effect.Overwrite && compiled(e.Path) {
			continue
		}
		for item, err := range scanner.Items(j.ctx, historyAtStake(e.Path)) {
			if l.Files() >= maxCounted {
				break
			}
			if err == nil && !l.seen[item.Path] && j.wouldMiss(item) {
				j.count(&l, item, e)
			}
		}
	}
	if l.Empty() {
		return objection{}, false
	}
	amount := l.String()
	if l.Files() >= maxCounted {
		amount = "at least " + amount
	}
	return objection{decision: Block, reason: fmt.Sprintf("%s would lose what git cannot give back: %s, in %s. %s",
		cite(l.first), amount, text.Some(l.names, 5), advice(l.zone))}, true
}

// keptByRun reports whether `keepfs run` will have mounted the project by the time e happens in it.
func (j *judge) keptByRun(e effect.Effect) bool {
	return e.RunFrom != "" && runtime.GOOS == "linux" && len(j.user.Exclude) == 0 && j.zone(e.Path) != outside &&
		within(e.RunFrom, j.project) && within(e.Path, j.project) && j.projectOf(e.RunFrom) == j.project
}

func (j *judge) count(l *loss, item git.Item, e effect.Effect) {
	l.seen[item.Path] = true
	before := l.Summary
	if err := l.Add(j.ctx, item); err != nil {
		l.Untracked++ // a repository that git cannot read may hold anything
	}
	if l.Files() == before.Files() && l.History == before.History {
		return
	}
	if len(l.names) == 0 {
		l.first = e
	}
	l.zone = min(l.zone, j.zone(item.Path))
	l.names = append(l.names, j.name(item.Path))
}

func advice(z zone) string {
	switch z {
	case outside:
		return "That is outside the project, where keepfs keeps nothing. Move it aside instead, or leave it to the user."
	case beneath:
		return "The project is mounted, but this agent was started before that and sees the bare folder. " +
			"The user can run `cd .` and start it again."
	case mounted:
		return "The user's settings exclude that from keeping. Move it aside instead, or run `keepfs backup` first."
	default:
		return "The project is not mounted, so keepfs would keep nothing. Commit or stash the work, move it aside, " +
			"or run `keepfs backup` first. Under `keepfs run` such a command can be undone, and passes."
	}
}

// historyAtStake returns the .git folder if path is a part that its history depends on.
func historyAtStake(path string) string {
	repo, inside, ok := strings.Cut(filepath.ToSlash(path), "/.git/")
	part, _, _ := strings.Cut(inside, "/")
	if ok && slices.Contains([]string{"objects", "refs", "packed-refs", "modules", "lfs"}, part) &&
		!strings.HasPrefix(inside, "refs/remotes/") && !strings.HasPrefix(inside, "refs/original") &&
		!strings.HasSuffix(path, ".lock") && !strings.HasPrefix(filepath.Base(path), "tmp_") && exists(path) {
		return filepath.FromSlash(repo + "/.git")
	}
	return path
}

// safeThroughout reports whether nothing at or under dir can be lost, so that it need not be read.
func (j *judge) safeThroughout(dir string) bool {
	safe := func(z zone) bool { return z == temporary || z == mounted && len(j.user.Exclude) == 0 }
	return safe(j.zone(dir)) && !slices.ContainsFunc(j.areas, func(a area) bool { return within(a.dir, dir) && !safe(j.zone(a.dir)) })
}

// wouldMiss reports whether item is real data that no mount would keep.
func (j *judge) wouldMiss(item git.Item) bool {
	place := j.area(item.Path)
	relative := strings.TrimPrefix(filepath.ToSlash(item.Path[len(place.dir):]), "/")
	excluded := func(pattern string) bool { return journal.Matches(pattern, relative) }
	switch {
	case place.zone == temporary, place.zone == mounted && !slices.ContainsFunc(j.user.Exclude, excluded):
		return false
	case item.Kind == git.Repository:
		return true
	case item.Info.Mode()&fs.ModeSymlink != 0, item.Info.Size() == 0:
		return false
	case strings.Contains(filepath.ToSlash(item.Path), "/.git/"):
		return false // the index, hooks and locks; see historyAtStake for the rest
	case item.Kind == git.Edited:
		return true
	}
	// In an ignored folder such as data/ or runs/, a log may be all there is to show for the work.
	folder := strings.ToLower(filepath.Base(item.IgnoredAs))
	logsAreScratch := place.zone != outside && (item.Kind != git.Ignored || strings.Contains(folder, "log"))
	return !scratchFile(relative, logsAreScratch) && (item.Kind != git.Ignored || !buildOutput(item) && !compiled(item.Path))
}

// scratchFile reports whether the name says that a program made the file for its own use.
func scratchFile(relative string, logsToo bool) bool {
	extension := filepath.Ext(relative)
	return journal.SwapFile(relative) || logsToo && extension == ".log" ||
		slices.Contains([]string{".tmp", ".temp", ".pid", ".pyc", ".pyo", ".o", ".class", ".tsbuildinfo", ".orig", ".rej"}, extension) ||
		slices.Contains([]string{"nohup.out", "Thumbs.db", ".coverage"}, filepath.Base(relative))
}

// buildOutput reports whether an ignored file is a lock file, or lies in a folder that builds write.
// A name is weaker evidence than the archive and backup accept, but blocking `rm -rf dist` gets a
// guard switched off.
func buildOutput(item git.Item) bool {
	return slices.ContainsFunc(strings.Split(item.IgnoredAs, "/"), func(name string) bool {
		return strings.HasSuffix(name, ".egg-info") || strings.HasPrefix(name, "cmake-build-") || slices.Contains([]string{
			"dist", "build", "_build", "target", "obj", "coverage", "htmlcov", "_site", "vendor", "Pods", "zig-out",
			".venv", "venv", ".cache", ".angular", ".nyc_output", "tmp", "temp", ".tmp", ".output", ".docusaurus", ".expo",
			"storybook-static", "playwright-report", "test-results", ".terraform", "DerivedData",
			"package-lock.json", "yarn.lock", "pnpm-lock.yaml", "Cargo.lock", "poetry.lock", "uv.lock", "Gemfile.lock", "composer.lock",
		}, name)
	})
}

// compiled reports whether the file is an ELF, Mach-O or Windows program or library.
func compiled(path string) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return false // opening a pipe would block
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var magic [4]byte
	_, err = file.Read(magic[:])
	return err == nil && slices.Contains([]string{"\x7fELF", "\xcf\xfa\xed\xfe", "MZ\x90\x00"}, string(magic[:]))
}
