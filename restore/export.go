package restore

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"syscall"

	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

// Copy returns the plan for exporting all that g has in its scope.
func (g *Goal) Copy() (*Plan, error) {
	plan := &Plan{goal: g, Problems: slices.Clone(g.problems)}
	p := planner{Goal: g, Plan: plan}
	var items []journal.Item
	linked := map[linkKey]linkTarget{}
	g.tree.walk(g.scope, func(path string, n *node) bool {
		if p.leavesOut(path) || !p.wanted(n, path) || !plan.remark(path, n) {
			return false
		}
		items = append(items, g.item(path, n, linked))
		return true
	})
	if len(items) > 0 {
		plan.Steps, plan.Trees = []Step{{Action: Place}}, [][]journal.Item{items}
	}
	plan.finish()
	return plan, g.tree.disk.err
}

// Export writes a plan from Copy under the folder dir, by project-relative path, and leaves the
// project alone. It replaces nothing. This process does the writing, with its own rights.
func (plan *Plan) Export(dir string, progress Progress) (*Result, error) {
	result := &Result{Problems: slices.Clone(plan.Problems)}
	if len(plan.Trees) == 0 {
		return result, nil
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	root, err := journal.OpenFolder(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	x := exporter{project: plan.goal.project, root: root.Dir, written: map[string]bool{}}
	items, failed := plan.Trees[0], map[string]string{}
	fail := func(item *journal.Item, err error) {
		if err != nil {
			failed[item.Path] = err.Error()
			result.Problems = append(result.Problems, Problem{Path: item.Path, Why: err.Error()})
		}
	}
	for i := range items {
		progress(i, len(items))
		item := &items[i]
		switch wanted := plan.goal.databases[item.Path]; {
		case wanted != nil:
			fail(item, x.writeDatabase(item.Path, wanted.files, items[i:]))
		case plan.goal.databaseAt(item.Path) == nil && mayBeDatabase(&item.Meta):
			fail(item, x.writeDatabase(item.Path, state{plan.goal.tree.get(item.Path)}, items[i:i+1]))
		case plan.goal.databaseAt(item.Path) == nil:
			fail(item, x.at(item.Path, func(at journal.Location) error { return x.write(at, item) }))
		default: // a journal, which has shared its database's fate
			if database, _ := class.DatabaseOf(item.Path); failed[database] != "" {
				failed[item.Path] = failed[database]
			}
		}
	}
	for _, item := range slices.Backward(items) {
		if item.IsDir() && x.written[item.Path] {
			fail(&item, x.at(item.Path, func(at journal.Location) error { return at.SetMeta(&item.Meta) }))
		}
	}
	result.add(plan, &plan.Steps[0], failed)
	result.Problems = append(result.Problems, x.doubts...)
	return result, nil
}

type exporter struct {
	project *Project
	root    int
	written map[string]bool
	doubts  []Problem
}

func (x *exporter) at(path string, use func(journal.Location) error) error {
	at, err := journal.Locate(x.root, path)
	if err != nil {
		return err
	}
	defer at.Close()
	return use(at)
}

func (x *exporter) write(at journal.Location, item *journal.Item) error {
	if there, err := at.Info(); err == nil {
		if x.holds(at, &there.Meta, item) {
			return nil
		}
		return errors.New("the destination already has another file of that name")
	}
	var err error
	switch {
	case item.IsDir():
		err = at.Make(&item.Meta, nil)
	case x.written[item.LinkTo]:
		err = x.at(item.LinkTo, func(old journal.Location) error { return old.Link(at) })
	default:
		err = x.writeFile(at, item)
	}
	x.written[item.Path] = err == nil
	return err
}

// writeDatabase writes the database at path and its journals, which are among items, or none of them.
func (x *exporter) writeDatabase(path string, s state, items []journal.Item) (err error) {
	files := class.DatabaseFiles(path)
	var own []*journal.Item
	for _, file := range files {
		i := slices.IndexFunc(items, func(item journal.Item) bool { return item.Path == file })
		if i >= 0 {
			own = append(own, &items[i])
		} else if _, absent := journal.InfoAt(x.root, file); absent == nil {
			return fmt.Errorf("the destination already has %s, which SQLite would apply to it", file)
		}
	}
	for _, item := range own {
		if err == nil {
			err = x.at(item.Path, func(at journal.Location) error { return x.write(at, item) })
		}
	}
	if err == nil && !x.stoodStill(s, own) {
		err = errors.New("it was written while it was being copied: run this again")
	}
	for _, item := range own {
		if err != nil && x.written[item.Path] {
			err = errors.Join(err, x.at(item.Path, journal.Location.Remove))
		}
	}
	return err
}

// stoodStill reports whether those of a database's files that were copied from the project are still
// as they were. Its log may have grown.
func (x *exporter) stoodStill(s state, items []*journal.Item) bool {
	if n := s[0]; n.source.Entry == 0 && n.origin != nil {
		if now, err := journal.InfoAt(x.project.Root, n.origin.path); err != nil || now.Identity() != n.origin.Identity() {
			return false
		}
	}
	return !slices.ContainsFunc(items[1:], func(item *journal.Item) bool {
		return item.Source.Entry == 0 && x.at(item.Path, func(at journal.Location) error { return x.write(at, item) }) != nil
	})
}

// holds reports whether the file at at is item already.
func (x *exporter) holds(at journal.Location, there *journal.Meta, item *journal.Item) bool {
	if there.Type() != item.Type() || there.Size != item.Size || there.Target != item.Target {
		return false
	}
	if !there.IsRegular() {
		return true
	}
	file, err := at.Reopen(os.O_RDONLY)
	if err != nil {
		return false
	}
	defer file.Close()
	return eachBlock(x.project.Read(item.Source), func(block []byte, offset int64) error {
		other := make([]byte, len(block))
		if _, err := file.ReadAt(other, offset); err != nil || !bytes.Equal(block, other) {
			return syscall.EEXIST
		}
		return nil
	}) == nil
}

// writeFile finishes the file under another name, so that no half of one is ever at at.
func (x *exporter) writeFile(at journal.Location, item *journal.Item) error {
	if item.IsRegular() && item.Size > 0 && item.Source.Entry != 0 {
		if doubt, err := x.project.Check(item.Source.Entry); err != nil {
			return err
		} else if doubt != "" {
			x.doubts = append(x.doubts, Problem{Path: item.Path, Why: doubt})
		}
	}
	draft := journal.Location{Dir: at.Dir, Name: ".keepfs-part-" + rand.Text()[:8]}
	err := draft.Make(&item.Meta, func(file *os.File) error {
		zeros := make([]byte, min(item.Size, blockSize))
		err := eachBlock(x.project.Read(item.Source), func(block []byte, offset int64) (err error) {
			if !bytes.Equal(block, zeros[:len(block)]) { // sparse files stay sparse
				_, err = file.WriteAt(block, offset)
			}
			return err
		})
		return errors.Join(err, file.Truncate(item.Size))
	})
	if err != nil {
		return err
	}
	err = draft.SetMeta(&item.Meta)
	if err == nil {
		err = draft.RenameNew(at)
	}
	if err != nil {
		return errors.Join(err, draft.Remove())
	}
	return nil
}

const blockSize = 64 << 10

func eachBlock(from io.Reader, use func(block []byte, offset int64) error) error {
	block := make([]byte, blockSize)
	for offset := int64(0); ; {
		n, err := from.Read(block)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = use(block[:n], offset)
		}
		if err != nil {
			return err
		}
		offset += int64(n)
	}
}
