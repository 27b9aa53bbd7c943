package backup

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/keepfs/keepfs/journal/class"
	"github.com/keepfs/keepfs/restore/sqlite"
)

// A SQLite database goes into the zip as one file, with its journal applied, since files that are
// copied one after the other are not of one instant.

// databaseAt describes the file at path, if that is a database.
func databaseAt(path string) (os.FileInfo, bool) {
	info, err := os.Lstat(path)
	if err != nil || !info.Mode().IsRegular() || !sqlite.WholePages(info.Size()) {
		return nil, false
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	return info, sqlite.HasHeader(file)
}

// foldJournals plans databases in place of their journals.
func (p *Plan) foldJournals() {
	var databases []file
	p.files = slices.DeleteFunc(p.files, func(f file) bool {
		var isJournal, found bool
		if f.Path, isJournal = class.DatabaseOf(f.Path); isJournal {
			f.name, _ = class.DatabaseOf(f.name)
			if f.Info, found = databaseAt(f.Path); found {
				databases = append(databases, f)
			}
		}
		return found
	})
	for _, database := range databases {
		if !slices.ContainsFunc(p.files, func(f file) bool { return f.name == database.name }) {
			p.files = append(p.files, database)
		}
	}
}

// snapshot is a copy of a database, which goes when it is closed.
type snapshot struct{ *os.File }

func (s snapshot) Close() error { return errors.Join(s.File.Close(), os.Remove(s.Name())) }

// snapshotOf copies the database at path into the folder scratch, again and again until no program
// has written over what was being read.
func snapshotOf(path, scratch string) (io.ReadCloser, error) {
	const tries = 10
	for try := range tries {
		time.Sleep(time.Duration(try) * 10 * time.Millisecond)
		draft, err := os.CreateTemp(scratch, ".keepfs-database-*.tmp")
		if err != nil {
			return nil, err
		}
		before := fingerprint(path)
		err = combineInto(draft, path)
		stoodStill := fingerprint(path) == before
		if err == nil && stoodStill {
			return snapshot{draft}, nil
		}
		if err = errors.Join(err, snapshot{draft}.Close()); stoodStill {
			return nil, fmt.Errorf("copying %s: %w", path, err)
		}
	}
	return nil, fmt.Errorf("%s was written all the while: stop the program that has it open, and try again", path)
}

// fingerprint changes when the database at path is written, or a journal of it is started afresh.
// A journal that only grows leaves it as it is.
func fingerprint(path string) (mark string) {
	files := class.DatabaseFiles(path)
	if info, err := os.Stat(path); err == nil {
		mark = fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	}
	for _, name := range files[1:] {
		var header [32]byte
		if file, err := os.Open(name); err == nil {
			_, _ = file.ReadAt(header[:], 0) // it may be empty
			file.Close()
		}
		mark += string(header[:])
	}
	return mark
}

// combineInto writes the database at path to draft, and leaves that ready to be read.
func combineInto(draft *os.File, path string) error {
	var parts [3]*io.SectionReader
	for i, name := range class.DatabaseFiles(path) {
		file, err := os.Open(name)
		if i > 0 && errors.Is(err, os.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return err
		}
		parts[i] = io.NewSectionReader(file, 0, info.Size())
	}
	content, err := sqlite.Combine(parts[0], parts[1], parts[2])
	if err == nil {
		_, err = io.Copy(io.NewOffsetWriter(draft, 0), content)
	}
	return err
}
