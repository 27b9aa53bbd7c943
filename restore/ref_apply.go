package restore

import (
	"errors"
	"maps"
	"os"
	"slices"

	"github.com/keepfs/keepfs/journal"
)

// setRefs has git take the steps, which are of the action SetRef, and adds how each went to result.
func (p *Project) setRefs(editor Editor, steps []Step, result *Result) {
	var records []func() error
	if p.archive != nil { // a mount records what git does
		recorder := &bareEditor{archive: p.archive, event: editor.Event()}
		for i, step := range steps {
			if dir := step.Ref.Repository; i == 0 || dir != steps[i-1].Ref.Repository {
				before := p.copyRefFiles(dir)
				records = append(records, func() error { return recorder.recordRefFiles(dir, before, p.copyRefFiles(dir)) })
			}
		}
	}
	for _, step := range steps {
		if err := p.SetRef(step.Ref.Repository, step.Ref.Name, step.Ref.From, step.Ref.To); err != nil {
			result.Problems = append(result.Problems, Problem{Path: step.Path, Why: err.Error()})
		} else {
			result.Refs++
		}
	}
	for _, record := range records {
		if err := record(); err != nil {
			result.Problems = append(result.Problems, Problem{Why: "cannot record what git has changed: " + err.Error()})
		}
	}
}

// copied is a file or folder, with a regular file's content.
type copied struct {
	journal.Meta
	content string
}

// copyRefFiles reads the ref files of the git folder dir, by path.
func (p *Project) copyRefFiles(dir string) map[string]*copied {
	files, scope := map[string]*copied{}, refFiles(dir)
	newTree(newDisk(p)).walk(scope, func(file string, n *node) bool {
		if scope.Covers(file) {
			files[file] = &copied{n.Meta, p.text(n)}
		}
		return true
	})
	return files
}

// recordRefFiles records, and keeps, what git has changed in its folder dir, so that the recovery
// can be undone.
func (b *bareEditor) recordRefFiles(dir string, before, after map[string]*copied) (err error) {
	unchanged := func(file string) bool {
		was, is := before[file], after[file]
		return was != nil && is != nil && was.Type() == is.Type() && (is.IsDir() || was.content == is.content && was.Mtime.Equal(is.Mtime))
	}
	for _, file := range slices.Backward(slices.Sorted(maps.Keys(before))) {
		if !unchanged(file) {
			err = errors.Join(err, b.recordGone(file, before[file], join(dir, "keepfs.lock")))
		}
	}
	for _, file := range slices.Sorted(maps.Keys(after)) {
		if !unchanged(file) {
			err = errors.Join(err, b.note(journal.Create, file, after[file].Meta))
		}
	}
	return err
}

// note records a change that has been made already, and left nothing to keep.
func (b *bareEditor) note(op journal.Op, file string, meta journal.Meta) error {
	return b.archive.Record(func() error { return nil }, &journal.Entry{Event: b.event, Op: op, Path: file, Meta: meta})
}

// recordGone records that file is gone. The archive takes in only files, so old is written out at
// the path temporary first.
func (b *bareEditor) recordGone(file string, old *copied, temporary string) error {
	if old.IsDir() {
		return b.note(journal.Rmdir, file, old.Meta)
	}
	at, err := journal.Locate(b.archive.Root(), temporary)
	if err != nil {
		return err
	}
	defer at.Close()
	_ = at.Remove() // only a crash leaves one
	err = at.Make(&old.Meta, func(f *os.File) error {
		_, err := f.WriteString(old.content)
		return err
	})
	if err = errors.Join(err, at.SetMtime(old.Mtime)); err != nil {
		return err
	}
	return b.destroy(journal.Unlink, temporary, func(_ journal.Location, v *journal.Outgoing) error {
		v.Entry.Path, v.Entry.Inode = file, old.Inode
		return b.archive.Delete(v)
	})
}
