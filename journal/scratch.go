package journal

import (
	"errors"
	"fmt"
	"os"
	"path"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// clearScratch removes every unfinished copy and stage. Nothing may be using them.
func (a *Archive) clearScratch() error {
	names, err := listFolder(a.scratch)
	for _, name := range names {
		if strings.HasPrefix(name, stagePrefix) {
			err = errors.Join(err, a.clearStage(name))
		} else {
			err = errors.Join(err, Location{a.scratch, name}.removeTree())
		}
	}
	return err
}

// clearStage settles a stage's loans and removes it.
func (a *Archive) clearStage(name string) error {
	stage := Location{a.scratch, name}
	names, err := stage.Names()
	if err != nil {
		return err
	}
	if a.apart {
		if err := a.stageInProject(name).removeTree(); err != nil {
			return err
		}
	}
	moved := &removal{Why: Moved.String()}
	for _, loan := range names {
		id, err := strconv.ParseUint(strings.TrimPrefix(loan, loanPrefix), 10, 64)
		if err != nil || !strings.HasPrefix(loan, loanPrefix) || a.keptAt(id).Stat(new(unix.Stat_t)) == nil {
			continue
		}
		staged, err := os.Readlink(path.Join(stage.ProcPath(), loan))
		if err == nil {
			err = a.reclaim(path.Join(name, staged), id)
		}
		if errors.Is(err, unix.ENOENT) {
			moved.Entries = append(moved.Entries, id)
		} else if err != nil {
			return fmt.Errorf("put back the kept file %d: %w", id, err)
		}
	}
	if len(moved.Entries) > 0 {
		if err := a.noteDurably(record{Gone: moved}); err != nil {
			return err
		}
	}
	return stage.removeTree()
}

// reclaim moves a lent file back to kept/ from its path in the scratch folder.
func (a *Archive) reclaim(staged string, id uint64) error {
	for i := range staged {
		if staged[i] == '/' { // staged folders have the modes that they were kept with
			if err := (Location{a.scratch, staged[:i]}).Chmod(0o700); err != nil {
				return err
			}
		}
	}
	at, err := Locate(a.scratch, staged)
	if err != nil {
		return err
	}
	defer at.Close()
	return a.withReserve(func() error { return at.RenameNew(a.keptAt(id)) })
}
