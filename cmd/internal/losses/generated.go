package losses

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"

	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

// goneFolder is a generated folder that was deleted.
type goneFolder struct {
	path          string
	which         string // of the folder that is there today, if any: "part of " or "an earlier "
	kept, leftOut bool   // some of it was
}

func (g *goneFolder) name() string { return g.which + g.path + "/" }

func (g *goneFolder) fate() string {
	switch {
	case !g.leftOut:
		return "kept"
	case g.kept:
		return "partly kept"
	}
	return "not kept"
}

// goneFolders returns the outermost of them by path, unless they are there again and nothing was left out.
func (a *Account) goneFolders() map[string]*goneFolder {
	r, gone := a.reading, map[string]*goneFolder{}
	deleted := filter(a.Versions, func(v *Version) bool { return v.Deletes() && !v.facts.byRecovery && !v.facts.fresh })
	for _, v := range deleted {
		if !v.facts.generated || !v.IsDir() && !v.LeftOut() {
			continue
		}
		top := cmp.Or(r.tree.Generated(v.Home(), true), v.Home()) // a folder's mark has gone with it
		// A tool removes folders from its own all the time.
		if gone[top] == nil && (v.LeftOut() || top == v.Home() && !r.source.has(top)) {
			gone[top] = &goneFolder{path: top}
			if r.source.has(top) && top == v.Home() {
				gone[top].which = "an earlier "
			} else if r.source.has(top) {
				gone[top].which = "part of "
			}
		}
	}
	for folder := range gone {
		if outermost(gone, path.Dir(folder)) != nil {
			delete(gone, folder)
		}
	}
	for _, v := range deleted {
		if g := outermost(gone, v.Home()); g != nil {
			g.kept, g.leftOut = g.kept || v.Restorable() && !v.IsDir() && !r.source.has(v.Home()), g.leftOut || !v.Restorable()
		}
	}
	return gone
}

func outermost(gone map[string]*goneFolder, file string) (found *goneFolder) {
	for ; len(gone) > 0 && file != "."; file = path.Dir(file) {
		if gone[file] != nil {
			found = gone[file]
		}
	}
	return found
}

// GoneFolders names each generated folder that went, and says whether it was kept. Many of one name
// share a line. Commands begin with keepfs. The rest is a without the generated files in those folders.
func (a *Account) GoneFolders(keepfs string) (lines []string, rest *Account) {
	type kind struct{ base, fate string }
	var kinds []kind
	alike := map[kind][]*goneFolder{}
	gone := a.goneFolders()
	for _, folder := range slices.Sorted(maps.Keys(gone)) {
		k := kind{path.Base(folder), gone[folder].fate()}
		if alike[k] == nil {
			kinds = append(kinds, k)
		}
		alike[k] = append(alike[k], gone[folder])
	}
	for _, k := range kinds {
		const few = 4
		var names, paths []string
		for _, g := range alike[k] {
			names, paths = append(names, g.name()), append(paths, g.path)
		}
		line := fmt.Sprintf("%s: generated, deleted and %s.", text.Escape(text.Some(names, few)), k.fate)
		if k.fate != "not kept" && len(names) <= few {
			line += fmt.Sprintf(" To get it back: %s undelete %s", keepfs, text.Words(asArguments(paths)))
		}
		lines = append(lines, line)
	}
	return lines, &Account{filter(a.Versions, func(v *Version) bool { return !v.facts.generated || outermost(gone, v.Home()) == nil }), a.reading}
}

// unkeptFolders counts the generated folders that went and were not kept whole, or is "".
func (a *Account) unkeptFolders() string {
	var names []string
	for _, g := range a.goneFolders() {
		if g.leftOut {
			names = append(names, g.name())
		}
	}
	if len(names) == 0 {
		return ""
	}
	slices.Sort(names)
	return fmt.Sprintf("%s that no checkpoint had kept whole (%s)", text.Count(len(names), "generated folder"), text.Escape(text.Some(names, 3)))
}

// asArguments keeps names from being read as flags.
func asArguments(names []string) []string {
	if slices.ContainsFunc(names, func(name string) bool { return name[0] == '-' }) {
		return slices.Concat([]string{"--"}, names)
	}
	return names
}

// isWork reports whether the file of e is somebody's work, though it may lie in a generated folder.
// A checkpoint knew that. Of a mount's entry, only git and the earlier entries can tell.
func (n *narrator) isWork(e *journal.Entry) bool {
	event := n.events[e.Event]
	if event.FileTool && !e.IsDir() {
		n.written[e.Path] = true
	}
	if e.Has(journal.Work) || n.written[e.Path] {
		return true
	}
	return e.Has(journal.Cache) && !event.Checkpoint && !e.IsDir() && n.tree.Tracks(e.Path)
}
