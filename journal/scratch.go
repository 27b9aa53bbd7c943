package journal

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

// clearScratch removes every unfinished copy and stage. Nothing may be using them.
func (a *Archive) clearScratch() error {
	names, err := listFolder(a.scratch)
	for _, name := range names {
		at := Location{a.scratch, name}
		switch {
		case strings.HasPrefix(name, stagePrefix):
			err = errors.Join(err, a.clearStage(name))
		case strings.HasPrefix(name, wreckPrefix):
			_ = at.Remove() // else the next process does
		case name != copiesName:
			err = errors.Join(err, at.removeTree())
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
	if err := a.clearOutposts(name, names); err != nil {
		return err
	}
	moved := &removal{Why: Moved.String()}
	for _, loan := range names {
		id, err := strconv.ParseUint(strings.TrimPrefix(loan, loanPrefix), 10, 64)
		if err != nil || !strings.HasPrefix(loan, loanPrefix) || a.keptAt(id).exists() {
			continue
		}
		staged, err := readLoan(a.scratch, name+"/"+loan)
		if err == nil && staged == "" {
			continue // a crash cut the loan short, before the file had moved
		} else if err == nil {
			err = a.reclaim(path.Join(name, staged), id)
		}
		if errors.Is(err, syscall.ENOENT) {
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

// writeLoan notes at l where a kept file has gone: as a symlink, which needs no block of a full
// disk, or else as a file.
func (l Location) writeLoan(staged string) error {
	if sys.Symlink(l.Dir, l.Name, staged, 0) == nil {
		return nil
	}
	return l.write(staged, true)
}

func readLoan(root int, path string) (staged string, err error) {
	at, err := Locate(root, path)
	if err != nil {
		return "", err
	}
	defer at.Close()
	if info, err := at.Info(); err != nil || !info.IsRegular() {
		return filepath.ToSlash(info.Target), err
	}
	return readSmall(at.Dir, at.Name, 1<<20)
}

// reclaim moves a lent file back to kept/ from its path in the scratch folder.
func (a *Archive) reclaim(staged string, id uint64) error {
	for i := range staged {
		if staged[i] == '/' { // staged folders have the modes that they were kept with
			folder, err := Locate(a.scratch, staged[:i])
			if err == nil {
				err = folder.Chmod(0o700)
				folder.Close()
			}
			if err != nil {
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
