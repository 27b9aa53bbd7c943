package restore

import (
	"bytes"
	"io"
	"slices"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// maxMerged is the size of the largest file that is merged.
const maxMerged = 8 << 20

// Merge makes a goal from Undo keep later edits to other lines of a text file, as git revert does.
// Those files, which it returns, are then no conflicts. Call it before Plan.
func (g *Goal) Merge() (paths []string) {
	count := map[string]int{}
	for _, c := range g.conflicts {
		count[c.Path]++
	}
	today := newTree(g.tree.disk)
	g.conflicts = slices.DeleteFunc(g.conflicts, func(c conflict) bool {
		// Work that was done between two of the undone events has no single base.
		if c.base == nil || count[c.Path] > 1 || g.classes().Git(c.Path).Part != class.None || !g.merge(c.Path, c.base, today.get(c.Path)) {
			return false
		}
		paths = append(paths, c.Path)
		return true
	})
	slices.Sort(paths)
	return paths
}

// merge takes the step from base back to the goal's file at path, starting from now instead.
func (g *Goal) merge(path string, base, now *node) bool {
	before := g.tree.get(path)
	var texts [3]string
	for i, n := range []*node{base, before, now} {
		if n == nil || !n.IsRegular() || n.missing != "" || n.Size > maxMerged {
			return false
		}
		content, err := io.ReadAll(g.project.Read(n.source))
		if err != nil || bytes.IndexByte(content, 0) >= 0 || !g.project.intact(n) {
			return false
		}
		texts[i] = string(content)
	}
	text, ok := mergeLines(texts[0], texts[1], texts[2])
	if !ok {
		return false
	}
	n := now
	if text != texts[2] {
		n = &node{Meta: now.Meta, source: journal.Source{Size: int64(len(text))}}
		n.Size, n.Mtime, n.Links, n.Xattrs = n.source.Size, time.Now(), 1, g.tree.disk.xattrs(now.origin)
		if g.merged == nil {
			g.merged = map[*node][]byte{}
		}
		g.merged[n] = []byte(text)
	}
	if before.Mode != base.Mode {
		n.Mode = before.Mode
	}
	g.tree.put(path, n)
	return true
}

// intact reports whether n's bytes, if they come from the archive, are as they were kept.
func (p *Project) intact(n *node) bool {
	if n.source.Entry == 0 || n.Size == 0 {
		return true
	}
	doubt, err := p.Check(n.source.Entry)
	return doubt == "" && err == nil
}

// mergeLines applies to base both the edits that lead to one and those that lead to other.
func mergeLines(base, one, other string) (string, bool) {
	ours, theirs := udiff.Lines(base, one), udiff.Lines(base, other)
	// The library would guess the order of lines that both sides put in one place.
	inserts := func(e udiff.Edit) bool { return e.Start == e.End }
	for _, a := range ours {
		if slices.ContainsFunc(theirs, func(b udiff.Edit) bool {
			return a != b && a.Start <= b.End && b.Start <= a.End && (inserts(a) || inserts(b))
		}) {
			return "", false
		}
	}
	edits, ok := udiff.Merge(ours, theirs)
	if !ok {
		return "", false
	}
	text, err := udiff.Apply(base, edits)
	return text, err == nil
}
