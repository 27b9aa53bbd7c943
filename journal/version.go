package journal

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"syscall"
)

// errDamaged means that a kept file no longer has the bytes that were kept.
var errDamaged = errors.New("its kept copy is damaged")

// errUnsure comes with an open file: it may be whole, as after a copy of the project.
var errUnsure = errors.New("its kept copy has another mtime than was recorded, and no checksum, so it may have been changed")

// Source names bytes: the first Size of a kept version, or of a file in the project.
type Source struct {
	Entry uint64
	Live  string // project-relative, if Entry is 0
	Size  int64
}

func (a *Archive) openSource(s Source) (*os.File, error) {
	if s.Entry != 0 {
		return a.openKept(s.Entry)
	}
	if !a.ofProject(s.Live) {
		return nil, syscall.ENOENT
	}
	at, err := Locate(a.root, s.Live)
	if err != nil {
		return nil, err
	}
	defer at.Close()
	return at.Reopen(os.O_RDONLY)
}

// ReadAt returns up to length bytes of s from offset. It does not check them: see Check.
func (a *Archive) ReadAt(s Source, offset int64, length int) ([]byte, error) {
	file, err := a.openSource(s)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, max(min(int64(length), s.Size-offset), 0))
	n, err := file.ReadAt(data, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:n], err
}

// Same reports whether two sources have the same bytes. One that cannot be read equals none.
func (a *Archive) Same(one, other Source) bool {
	if one == other || one.Size != other.Size {
		return one == other
	}
	var files [2]*os.File
	var chunks [2][]byte
	for i, s := range []Source{one, other} {
		file, err := a.openSource(s)
		if err != nil {
			return false
		}
		defer file.Close()
		files[i], chunks[i] = file, make([]byte, min(one.Size, 256<<10))
	}
	for left := one.Size; left > 0; left -= int64(len(chunks[0])) {
		for i := range chunks {
			chunks[i] = chunks[i][:min(left, int64(len(chunks[i])))]
			if _, err := io.ReadFull(files[i], chunks[i]); err != nil {
				return false
			}
		}
		if !bytes.Equal(chunks[0], chunks[1]) {
			return false
		}
	}
	return true
}

// Check returns an error if the version of entry id is not as it was kept, and a doubt if it may not be.
func (a *Archive) Check(id uint64) (doubt string, err error) {
	entries, err := a.Entries(Query{First: id, Limit: 1})
	if err != nil {
		return "", err
	}
	if len(entries) == 0 || entries[0].ID != id || !entries[0].Has(Kept) {
		return "", fmt.Errorf("entry %d has no kept file", id)
	}
	file, err := a.openChecked(&entries[0])
	file.Close()
	if errors.Is(err, errUnsure) {
		return err.Error(), nil
	}
	return "", err
}

// openChecked opens e's kept file, if it has its checksum or, until it has one, its size and mtime.
func (a *Archive) openChecked(e *Entry) (*os.File, error) {
	file, err := a.openKept(e.ID)
	if errors.Is(err, syscall.ENOENT) {
		return nil, fmt.Errorf("its kept copy is missing from the archive: %w", err)
	} else if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	switch {
	case err != nil:
	case !info.Mode().IsRegular() || info.Size() < e.Size:
		err = errDamaged
	case e.Sum != "":
		var sum string
		sum, err = sha256Of(file, e.Size)
		if err == nil && sum != e.Sum {
			err = errDamaged
		}
	// A longer file has been appended to, which leaves the version whole.
	case info.Size() == e.Size && e.Size > 0 && !info.ModTime().Equal(e.Mtime):
		return file, errUnsure
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

func sha256Of(file *os.File, size int64) (string, error) {
	sum := sha256.New()
	_, err := io.CopyBuffer(sum, io.NewSectionReader(file, 0, size), make([]byte, min(size+1, 256<<10)))
	return hex.EncodeToString(sum.Sum(nil)), err
}
