//go:build linux

package fs

import (
	"errors"
	"strings"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/journal"
)

// end is one end of a rename.
type end struct {
	link link
	at   journal.Location
	st   unix.Stat_t
}

func (o *overlay) Rename(_ <-chan struct{}, in *fuse.RenameIn, oldName, newName string) fuse.Status {
	if in.Flags&^(unix.RENAME_NOREPLACE|unix.RENAME_EXCHANGE) != 0 {
		return fuse.EINVAL
	}
	who := o.actor(in.Pid)
	defer who.done()
	return o.status(o.inFolder(in.Newdir, newName, func(l link, at journal.Location) error {
		to := &end{link: l, at: at}
		if o.refuses(l) {
			return unix.EPERM
		}
		if strings.HasPrefix(oldName, stagedPrefix) {
			if staged, ok := o.staged(&in.InHeader, oldName); ok {
				return o.place(who, staged, to, in.Flags)
			}
		}
		return o.inFolder(in.NodeId, oldName, func(l link, at journal.Location) error {
			from := &end{link: l, at: at}
			if o.refuses(l) {
				return unix.EPERM
			}
			if err := at.Stat(&from.st); err != nil {
				return err
			}
			return o.rename(who, from, to, in.Flags)
		})
	}))
}

// replaced returns the file that a rename to to would destroy, or nil.
func (o *overlay) replaced(who actor, to *end, flags uint32) (*victim, error) {
	err := to.at.Stat(&to.st)
	switch {
	case errors.Is(err, unix.ENOENT) && flags&unix.RENAME_EXCHANGE == 0:
		return nil, nil
	case err != nil || flags&unix.RENAME_EXCHANGE != 0:
		return nil, err
	case flags&unix.RENAME_NOREPLACE != 0:
		return nil, unix.EEXIST
	}
	return o.prepareVictim(journal.Replace, who, to.link, to.at)
}

// kept returns v for the journal. v may be nil.
func (v *victim) kept() *journal.Outgoing {
	if v == nil {
		return nil
	}
	return v.Outgoing
}

func (o *overlay) rename(who actor, from, to *end, flags uint32) error {
	v, err := o.replaced(who, to, flags)
	if err != nil {
		return err
	}
	defer v.done()
	if keyOf(&from.st) == keyOf(&to.st) {
		return unix.ESTALE // the kernel skips such renames, so it has missed a change beneath the mount
	}
	exchange := flags&unix.RENAME_EXCHANGE != 0
	moved, other := o.nodeOf(&from.st), o.nodeOf(&to.st)
	entry := &journal.Entry{Op: journal.Rename, Meta: journal.MetaOf(&from.st)}

	o.paths.Lock()
	defer o.paths.Unlock()
	o.mu.Lock()
	source, ok := o.pathOf(from.link)
	home := o.homeOf(who, from.link, moved)
	o.mu.Unlock()
	if !ok {
		return unix.ESTALE
	}
	entry.From = source
	if v != nil {
		if err := o.finishEntry(v, who); err != nil {
			return err
		}
	}
	if err := o.classify(entry, who, to.link, moved); err != nil {
		return err
	}
	if exchange {
		entry.Flags |= journal.Exchange
		if !o.justMade(other, who) {
			entry.Flags &^= journal.Fresh
		}
	}
	if err := o.events.number(who, entry); err != nil {
		return err
	}
	err = o.archive.Move(entry, v.kept(), func() error {
		if v == nil && !exchange { // a file made beneath the mount just now must not be lost
			return from.at.RenameNew(to.at)
		}
		return unix.Renameat2(from.at.Dir, from.at.Name, to.at.Dir, to.at.Name, uint(flags))
	})
	if err != nil {
		return err
	}
	if v != nil {
		o.noteNameLost(v, who)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if home == "" {
		home = source
	}
	moved.move(who, from, to.link, home)
	if exchange {
		other.move(who, to, from.link, entry.Path)
	}
	return nil
}

// move notes that n, which may be nil, has gone from one name to another. The caller holds o.mu.
func (n *node) move(who actor, from *end, to link, home string) {
	if n != nil {
		n.removeLink(from.link)
		n.addLink(to, &from.st)
		n.pastIn(who.event).home = home
	}
}
