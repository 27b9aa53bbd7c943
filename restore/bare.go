package restore

import (
	"errors"
	"time"

	"github.com/keepfs/keepfs/journal"
)

// Bare returns the project of an archive that this process has open, and that is not mounted.
func Bare(archive *journal.Archive) *Project {
	project := &Project{Root: archive.Root(), Hidden: archive.Name(), archive: archive}
	project.Store = bareStore{archive, project}
	return project
}

type bareStore struct {
	*journal.Archive
	project *Project
}

func (s bareStore) Same(one, other journal.Source) (bool, error) {
	return s.Archive.Same(one, other), nil
}

func (s bareStore) Begin(command string, trees [][]journal.Item, progress func(int)) (Editor, journal.Troubles, error) {
	stage, err := s.NewStage(trees)
	if err != nil {
		return nil, journal.Troubles{}, err
	}
	s.project.Root = s.Root() // a folder that was gone is there again
	editor := &bareEditor{archive: s.Archive, stage: stage}
	troubles, err := stage.Build(progress)
	if err == nil {
		editor.event, err = s.BeginEvent(journal.Event{Time: time.Now(), Command: command, Recovery: true})
	}
	if err != nil {
		return nil, journal.Troubles{}, errors.Join(err, stage.Close())
	}
	return editor, troubles, nil
}

// bareEditor records its own changes, as a mount would.
type bareEditor struct {
	archive *journal.Archive
	stage   *journal.Stage
	event   uint64
}

func (b *bareEditor) Event() uint64 { return b.event }

// change hands use the file at path, an entry for doing op to it, and its device.
func (b *bareEditor) change(op journal.Op, path string, use func(journal.Location, *journal.Entry, uint64) error) error {
	at, err := journal.Locate(b.archive.Root(), path)
	if err != nil {
		return err
	}
	defer at.Close()
	info, err := at.Info()
	if err != nil {
		return err
	}
	info.Xattrs = xattrsOf(at, &info.Meta)
	return use(at, &journal.Entry{Event: b.event, Op: op, Path: path, Meta: info.Meta}, info.Device)
}

func (b *bareEditor) destroy(op journal.Op, path string, do func(journal.Location, *journal.Outgoing) error) error {
	return b.change(op, path, func(at journal.Location, e *journal.Entry, device uint64) error {
		if e.IsDir() != (op == journal.Rmdir) {
			return errors.New("it has just been replaced")
		}
		outgoing, err := b.archive.PrepareToKeep(e, at, device)
		defer outgoing.Done()
		if err != nil {
			return err
		}
		return do(at, outgoing)
	})
}

func (b *bareEditor) Remove(path string, folder bool) error {
	op := journal.Unlink
	if folder {
		op = journal.Rmdir
	}
	return b.destroy(op, path, func(_ journal.Location, v *journal.Outgoing) error { return b.archive.Delete(v) })
}

func (b *bareEditor) Move(from, to string) error {
	target, err := journal.Locate(b.archive.Root(), to)
	if err != nil {
		return err
	}
	defer target.Close()
	return b.change(journal.Rename, from, func(at journal.Location, e *journal.Entry, _ uint64) error {
		e.Path, e.From = to, from
		return b.archive.Move(e, nil, func() error { return at.RenameNew(target) })
	})
}

func (b *bareEditor) Place(tree int, path string, replace bool) error {
	place := func(at journal.Location, v *journal.Outgoing) error { return b.stage.Place(b.event, tree, at, v) }
	if replace {
		return b.destroy(journal.Replace, path, place)
	}
	at, err := journal.Locate(b.archive.Root(), path)
	if err != nil {
		return err
	}
	defer at.Close()
	return place(at, nil)
}

func (b *bareEditor) Chmod(path string, perm uint32) error {
	return b.change(journal.Chmod, path, func(at journal.Location, e *journal.Entry, _ uint64) error {
		return b.archive.Record(func() error { return at.Chmod(perm) }, e)
	})
}

func (b *bareEditor) Touch(path string, mtime time.Time) error {
	return b.change(journal.Chmod, path, func(at journal.Location, e *journal.Entry, _ uint64) error {
		e.Flags = journal.Touch
		return b.archive.Record(func() error { return at.SetMtime(mtime) }, e)
	})
}

func (b *bareEditor) Finish(done journal.Recovered) error {
	err := b.stage.Close()
	b.stage = nil // it may be large
	return errors.Join(err, b.archive.MarkRecovered(b.event, done))
}
