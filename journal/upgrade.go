package journal

import (
	"errors"

	"github.com/keepfs/keepfs/journal/internal/pieces"
	"github.com/keepfs/keepfs/journal/internal/sys"
)

// openLists opens the folders that format 2 has added. It first upgrades an archive of format 1,
// which changes nothing that is stored, and so may be cut short anywhere. One that cannot be
// upgraded, as on a full disk, is used as it is.
func (a *Archive) openLists() error {
	if !a.readOnly && a.withReserve(a.claimFormat) != nil {
		return a.openListsIfThere()
	}
	for _, name := range []string{piecesName, listsName} {
		if at := (Location{a.dir, name}); !a.readOnly && !at.exists() {
			_ = a.withReserve(at.mkdir) // the next Open tries again
		}
	}
	return a.openListsIfThere()
}

func (a *Archive) openListsIfThere() (err error) {
	l := &a.lists
	if !(Location{a.dir, listsName}).exists() {
		return nil
	}
	l.dir, err = a.openOwnFolder(listsName)
	if err == nil {
		l.piecesDir, err = a.openOwnFolder(piecesName)
	}
	if err == nil {
		l.store = pieces.NewStore(l.piecesDir, a.giveToOwner)
	}
	return err
}

// claimFormat makes the archive one that earlier releases refuse, since they would harm it.
func (a *Archive) claimFormat() error {
	if head, _ := readSmall(a.dir, formatName, 64); head == formatLine {
		return nil
	}
	for _, file := range [][2]string{{readmeName, readme}, {formatName, formatLine}} {
		d := draft{Location{a.scratch, file[0]}}
		d.discard()
		err := d.write(file[1], true)
		a.giveNameToOwner(d.Location)
		if err == nil {
			err = d.replace(Location{a.dir, file[0]})
		}
		if err != nil {
			return errors.Join(err, d.removeTree())
		}
	}
	return sys.SyncFolder(a.dir)
}
