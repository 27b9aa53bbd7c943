package journal

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"syscall"
	"time"
)

// Source names bytes: the first Size of a kept version, or of a file in the project.
type Source struct {
	Entry uint64
	Live  string // project-relative, if Entry is 0
	Size  int64
}

func (a *Archive) openSource(s Source) (Content, error) {
	if s.Entry != 0 {
		return a.openKept(s.Entry)
	}
	file, err := a.openLive(s.Live)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (a *Archive) openLive(path string) (*os.File, error) {
	if !a.ofProject(path) {
		return nil, syscall.ENOENT
	}
	at, err := Locate(a.root, path)
	if err != nil {
		return nil, err
	}
	defer at.Close()
	return at.Reopen(os.O_RDONLY)
}

// OpenedVersion is a kept version that can be read in turn, or at any offset.
type OpenedVersion struct {
	io.Reader
	Content
}

// OpenVersion opens the kept file of an entry, whose version is the first Size bytes. It does not
// check them: see Check.
func (a *Archive) OpenVersion(entry uint64) (*OpenedVersion, error) {
	content, err := a.openKept(entry)
	if err != nil {
		return nil, err
	}
	return &OpenedVersion{io.NewSectionReader(content, 0, math.MaxInt64), content}, nil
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
	if other.Entry == 0 {
		one, other = other, one // a version's pieces need not be read
	}
	var contents [2]Content
	for i, s := range []Source{one, other} {
		content, err := a.openSource(s)
		if err != nil {
			return false
		}
		defer content.Close()
		contents[i] = content
	}
	same, _ := SameStart(contents[0], contents[1], one.Size, time.Time{})
	return same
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
	err = soundPieces{}.check(a.openVersion(&entries[0]))
	if errors.Is(err, errUnsure) {
		return err.Error(), nil
	}
	return "", err
}
