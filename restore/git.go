package restore

import (
	"cmp"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/journal"
)

// keepsObjects reports whether path is git's object store, or in it. Later commits may need any of it.
func keepsObjects(path string) bool {
	name, inGit := journal.InGit(path)
	if rest, ok := strings.CutPrefix(name, "modules/"); ok && !namesRef(rest) {
		return strings.Contains(rest+"/", "/objects/") || strings.Contains(rest+"/", "/lfs/")
	}
	return inGit && (journal.Under(name, "objects") || journal.Under(name, "lfs"))
}

// namesRef reports whether a path in a .git folder ends in a name that the user chose.
func namesRef(name string) bool { return strings.Contains("/"+name, "/refs/") }

func reflog(path string) bool {
	name, inGit := journal.InGit(path)
	return inGit && strings.Contains("/"+name, "/logs/")
}

// gitLock reports whether path is a lock of git's, which would stop git if it came back.
func gitLock(path string) bool {
	name, inGit := journal.InGit(path)
	return inGit && (strings.HasSuffix(name, ".lock") || name == "gc.pid")
}

// recallObjects adds to g the objects that git has collected since any of changed, which g takes
// back, changed a ref. That ref may be all that needed them.
func (g *Goal) recallObjects(changed []journal.Entry) error {
	since := map[string]uint64{} // by object store
	for _, e := range changed {
		if store, ok := e.ObjectStore(); ok {
			since[store] = min(cmp.Or(since[store], e.ID), e.ID)
		}
	}
	for store, first := range since {
		entries, err := g.project.Entries(journal.Query{Scope: journal.Scope{Paths: []string{store}}, First: first})
		if err != nil {
			return err
		}
		for i, e := range entries {
			loose := len(path.Base(path.Dir(e.Path))) == 2
			packed := path.Ext(e.Path) == ".pack" || path.Ext(e.Path) == ".idx"
			if e.Op == journal.Unlink && !e.Has(journal.Fresh) && (loose || packed) && g.tree.get(e.Path) == nil && g.tree.obstacle(e.Path) == "" {
				g.tree.put(e.Path, versionOf(&entries[i]))
			}
		}
	}
	return nil
}

// Branch is a git branch that a recovery has moved. An empty commit means that it did not exist.
type Branch struct {
	Repository string // the path of its .git folder
	Name       string
	From, To   string
}

// repositories returns the .git folders whose branches the plan may move.
func (plan *Plan) repositories() []string {
	found := map[string]bool{}
	for path := range plan.touched {
		if name, inGit := journal.InGit(path); inGit && (name == "packed-refs" || journal.Under(name, "refs")) {
			found[strings.TrimSuffix(path, "/"+name)] = true
		}
	}
	return slices.Sorted(maps.Keys(found))
}

// branches reads the commit of each branch in the .git folder at path.
func (p *Project) branches(path string) map[string]string {
	commits := map[string]string{}
	for line := range strings.Lines(p.readSmall(path + "/packed-refs")) {
		if commit, name, ok := strings.Cut(strings.TrimSpace(line), " refs/heads/"); ok {
			commits[name] = commit
		}
	}
	heads := path + "/refs/heads"
	newTree(newDisk(p)).walk(journal.Scope{Paths: []string{heads}}, func(file string, n *node) bool {
		if name, ok := strings.CutPrefix(file, heads+"/"); ok && n.IsRegular() && !gitLock(file) {
			commits[name] = strings.TrimSpace(p.readSmall(file))
		}
		return true
	})
	return commits
}

func (p *Project) readSmall(path string) string {
	fd, err := journal.OpenBeneath(p.Root, path, unix.O_RDONLY|unix.O_NONBLOCK)
	if err != nil {
		return ""
	}
	file := os.NewFile(uintptr(fd), path)
	defer file.Close()
	content, _ := io.ReadAll(io.LimitReader(file, 64<<20)) // what cannot be read names no branch
	return string(content)
}

func movedBranches(repository string, before, after map[string]string) []Branch {
	all := maps.Clone(before)
	maps.Copy(all, after)
	var moved []Branch
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if before[name] != after[name] {
			moved = append(moved, Branch{repository, name, before[name], after[name]})
		}
	}
	return moved
}
