//go:build linux

package fs

import (
	"strconv"
	"strings"

	"github.com/hanwen/go-fuse/v2/fuse"
	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/journal"
)

const stagedPrefix = ".keepfs-staged-"

// StagedName returns the name by which a recovery, and nobody else, finds its staged tree number
// i in any folder. It can only be renamed.
func StagedName(i int) string { return stagedPrefix + strconv.Itoa(i) }

type stagedTree struct {
	*Recovery
	number int
	at     journal.Location
}

func (o *overlay) staged(in *fuse.InHeader, name string) (stagedTree, bool) {
	recovery := o.Callers.Group(in.Pid).Recovery
	number, err := strconv.Atoi(strings.TrimPrefix(name, stagedPrefix))
	if recovery == nil || err != nil {
		return stagedTree{}, false
	}
	at, err := recovery.Stage.Root(number)
	return stagedTree{recovery, number, at}, err == nil
}

// lookupStaged answers with no timeout, so that the name is not left behind in the kernel.
func (o *overlay) lookupStaged(tree stagedTree, out *fuse.EntryOut) error {
	fd, err := journal.OpenBeneath(tree.at.Dir, tree.at.Name, unix.O_PATH)
	if err != nil {
		return err
	}
	var st unix.Stat_t
	if err := unix.Fstat(fd, &st); err != nil {
		unix.Close(fd)
		return err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	n := o.byInode[keyOf(&st)]
	if n == nil || n.pinned < 0 {
		n = o.newNode(&st)
		o.pin(n, fd)
	} else {
		unix.Close(fd)
	}
	o.fillEntry(n, &st, out)
	return nil
}

func (o *overlay) place(who actor, tree stagedTree, to *end, flags uint32) error {
	from := end{at: tree.at}
	if err := tree.at.Stat(&from.st); err != nil || flags&unix.RENAME_EXCHANGE != 0 {
		return unix.ENOENT
	}
	v, err := o.replaced(who, to, flags)
	if err != nil {
		return err
	}
	defer v.done()
	o.paths.Lock()
	defer o.paths.Unlock()
	if v != nil {
		if err := o.finishEntry(v, who); err != nil {
			return err
		}
	}
	if err := tree.Stage.Place(tree.Event, tree.number, to.at, v.kept()); err != nil {
		return err
	}
	if v != nil {
		o.noteNameLost(v, who)
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if n := o.byInode[keyOf(&from.st)]; n != nil && n.pinned >= 0 {
		n.addLink(to.link, &from.st)
		unix.Close(o.pin(n, -1))
	}
	return nil
}
