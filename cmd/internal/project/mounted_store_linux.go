package project

import (
	"time"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/fs"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
)

// mountedStore is the archive of a mounted project, by way of its daemon.
type mountedStore struct{ client *Client }

func (s mountedStore) Entries(q journal.Query) ([]journal.Entry, error) {
	return s.client.entriesInPages(q)
}

func (s mountedStore) Events(q journal.EventQuery) (journal.EventList, error) {
	return getEvents.call(s.client, q)
}

func (s mountedStore) Overview(since time.Time) (journal.Overview, error) {
	return getOverview.call(s.client, since)
}

func (s mountedStore) ReadAt(source journal.Source, offset int64, length int) ([]byte, error) {
	return readAt.call(s.client, readArgument{source, offset, length})
}

func (s mountedStore) Same(one, other journal.Source) (bool, error) {
	return compare.call(s.client, [2]journal.Source{one, other})
}

func (s mountedStore) Check(entry uint64) (string, error) {
	return check.call(s.client, entry)
}

func (s mountedStore) Begin(command string, trees [][]journal.Item, progress func(int)) (restore.Editor, journal.Troubles, error) {
	s.client.progress = progress
	defer func() { s.client.progress = nil }()
	begun, err := s.client.beginInPages(command, trees)
	return mountedEditor{s.client, begun.Event}, begun.Troubles, err
}

// mountedEditor makes its changes through the mount, which records them and tells file watchers.
type mountedEditor struct {
	client *Client
	event  uint64
}

func (e mountedEditor) Event() uint64 { return e.event }

func (e mountedEditor) at(path string, change func(journal.Location) error) error {
	at, err := journal.Locate(e.client.Root, path)
	if err != nil {
		return err
	}
	defer at.Close()
	return change(at)
}

func (e mountedEditor) Remove(path string, folder bool) error {
	flags := 0
	if folder {
		flags = unix.AT_REMOVEDIR
	}
	return e.at(path, func(at journal.Location) error { return unix.Unlinkat(at.Dir, at.Name, flags) })
}

func (e mountedEditor) Move(from, to string) error {
	return e.at(from, func(at journal.Location) error { return e.at(to, at.RenameNew) })
}

func (e mountedEditor) Place(tree int, path string, replace bool) error {
	return e.at(path, func(at journal.Location) error {
		staged := journal.Location{Dir: at.Dir, Name: fs.StagedName(tree)}
		if replace {
			return unix.Renameat(staged.Dir, staged.Name, at.Dir, at.Name)
		}
		return staged.RenameNew(at)
	})
}

func (e mountedEditor) Chmod(path string, perm uint32) error {
	return e.at(path, func(at journal.Location) error { return at.Chmod(perm) })
}

func (e mountedEditor) Touch(path string, mtime time.Time) error {
	return e.at(path, func(at journal.Location) error { return at.SetMtime(mtime) })
}

func (e mountedEditor) Finish(done journal.Recovered) error {
	_, err := finishRecovery.call(e.client, done)
	return err
}
