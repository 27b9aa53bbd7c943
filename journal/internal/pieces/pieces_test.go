package pieces

import (
	"bytes"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

type shelf struct {
	*testing.T
	*Store
	folder string
}

func newShelf(t *testing.T) *shelf {
	folder := t.TempDir()
	dir, err := sys.OpenFolder(folder)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { sys.Close(dir) })
	return &shelf{t, NewStore(dir, func(int) {}), folder}
}

func (s *shelf) must(errs ...error) {
	s.Helper()
	if err := errors.Join(errs...); err != nil {
		s.Fatal(err)
	}
}

func noise(seed byte, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return data
}

func (s *shelf) fileOf(data []byte) *os.File {
	file, err := os.CreateTemp(s.TempDir(), "")
	s.must(err)
	s.Cleanup(func() { file.Close() })
	_, err = file.Write(data)
	s.must(err)
	return file
}

// put stores data, and returns its list and the bytes that it has added.
func (s *shelf) put(data []byte) (List, int64) {
	s.Helper()
	cut := s.Begin(nil)
	defer cut.Close()
	s.must(cut.Run(s.fileOf(data), int64(len(data)), math.MaxInt64, time.Time{}), s.Sync())
	return cut.List(), cut.Added()
}

func (s *shelf) get(list List) ([]byte, error) {
	return io.ReadAll(io.NewSectionReader(s.Open(list.Layout()), 0, math.MaxInt64))
}

func (s *shelf) holds(list List, want []byte) {
	s.Helper()
	if got, err := s.get(list); err != nil || !bytes.Equal(got, want) {
		s.Errorf("got %d bytes that are not the %d stored, or %v", len(got), len(want), err)
	}
}

func (s *shelf) collect(lists ...List) {
	s.Helper()
	s.must(s.Collect(func(keep func(List)) error {
		for _, list := range lists {
			keep(list)
		}
		return nil
	}))
}

func (s *shelf) count() int {
	names, err := os.ReadDir(s.folder)
	s.must(err)
	return len(names)
}

func TestAnEditAddsLittle(t *testing.T) {
	s, data, random := newShelf(t), noise(1, 6<<20), rand.New(rand.NewPCG(1, 2))
	s.put(data)
	for round := range 8 {
		at := random.IntN(len(data) - 100)
		data = slices.Concat(data[:at], noise(byte(round), random.IntN(100)), data[at+random.IntN(100):])
		list, added := s.put(data)
		parsed, err := Parse(list.Text())
		s.must(err)
		s.holds(parsed, data)
		if added > 2*maxPiece {
			t.Errorf("an edit at %d added %d bytes", at, added)
		}
	}
}

func TestACutGoesOnWhereItsDeadlineStoppedIt(t *testing.T) {
	s, data := newShelf(t), noise(1, 2<<20)
	file, runs := s.fileOf(data), 0
	var list List
	for err := ErrOutOfTime; errors.Is(err, ErrOutOfTime); runs++ {
		cut := s.Begin(list)
		err = cut.Run(file, int64(len(data)), math.MaxInt64, time.Now().Add(-time.Second))
		list = cut.List()
		cut.Close()
	}
	if whole, added := s.put(data); runs < 4 || added > 0 || !slices.Equal(list, whole) {
		t.Errorf("%d runs gave other pieces than one does", runs)
	}
}

func TestACutFailsAtItsLimitAndAtAnEarlyEnd(t *testing.T) {
	s := newShelf(t)
	file := s.fileOf(noise(1, 2<<20))
	if err := s.Begin(nil).Run(file, 2<<20, 1<<20, time.Time{}); !errors.Is(err, ErrOverLimit) {
		t.Errorf("over its limit: %v", err)
	}
	if err := s.Begin(nil).Run(file, 3<<20, math.MaxInt64, time.Time{}); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("beyond the end: %v", err)
	}
}

func TestHolesAreNeitherReadNorFilled(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells where the holes are")
	}
	const size, middle = 200 << 30, 70<<30 + 12345
	s := newShelf(t)
	file, back, cut := s.fileOf([]byte("head")), s.fileOf(nil), s.Begin(nil)
	_, err := file.WriteAt([]byte("middle"), middle)
	s.must(err, file.Truncate(size))
	deadline := time.Now().Add(20 * time.Second) // too soon for reading it all
	s.must(cut.Run(file, size, 1<<20, deadline))
	reader := s.Open(cut.List().Layout())
	s.must(reader.CopyTo(back, size))
	for name, pair := range map[string][2]io.ReaderAt{"list": {file, reader}, "copy": {file, back}} {
		if same, err := Equal(pair[0], pair[1], size, deadline); !same {
			t.Errorf("the %s differs, or %v", name, err)
		}
	}
	_, err = file.WriteAt([]byte("x"), size-1)
	if same, equalErr := Equal(file, reader, size, deadline); same || errors.Join(err, equalErr) != nil {
		t.Errorf("a byte in a hole goes unnoticed, or %v", errors.Join(err, equalErr))
	}
}

func TestEqualComparesAnyBeginning(t *testing.T) {
	s, data := newShelf(t), noise(1, 2<<20)
	const differsAt = 1<<20 + 7
	changed := slices.Clone(data)
	changed[differsAt]++
	list, _ := s.put(data)
	changedList, _ := s.put(changed)
	for _, one := range []io.ReaderAt{s.fileOf(changed), s.Open(changedList.Layout())} {
		for _, other := range []io.ReaderAt{s.fileOf(data), s.Open(list.Layout())} {
			for _, size := range []int64{0, 1, differsAt, differsAt + 1, 2 << 20, 3 << 20} {
				if same, _ := Equal(one, other, size, time.Time{}); same != (size <= differsAt) {
					t.Errorf("%T and %T begin with the same %d bytes: %t", one, other, size, same)
				}
			}
		}
	}
}

func TestADamagedPieceIsRefusedAndWrittenAnew(t *testing.T) {
	for name, damage := range map[string]func(path, other string) error{
		"missing":   func(path, _ string) error { return os.Remove(path) },
		"emptied":   func(path, _ string) error { return os.Truncate(path, 0) },
		"another's": func(path, other string) error { return errors.Join(os.Remove(path), os.Link(other, path)) },
		"changed": func(path, _ string) error {
			packed, err := os.ReadFile(path)
			packed[len(packed)/2]++
			return errors.Join(err, os.WriteFile(path, packed, 0o600))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, data := newShelf(t), noise(1, 1<<20)
			list, _ := s.put(data)
			s.must(damage(filepath.Join(s.folder, list[1].name()), filepath.Join(s.folder, list[0].name())))
			if _, err := s.get(list); !errors.Is(err, ErrDamaged) {
				t.Errorf("reading gave %v", err)
			}
			s.put(data)
			s.holds(list, data)
		})
	}
}

func TestCollectingSparesListsAndCutsUnderWay(t *testing.T) {
	s, shared := newShelf(t), noise(1, 1<<20)
	stays := slices.Concat(shared, noise(2, 1<<20))
	list, _ := s.put(stays)
	s.put(slices.Concat(shared, noise(3, 1<<20)))
	cut := s.Begin(nil)
	s.must(cut.Run(s.fileOf(noise(4, 1<<20)), 1<<20, math.MaxInt64, time.Time{}))
	s.collect(list)
	s.holds(cut.List(), noise(4, 1<<20))
	cut.Close()
	s.collect(list)
	s.holds(list, stays)
	if s.count() != len(list) {
		t.Errorf("%d files are left for %d pieces", s.count(), len(list))
	}
}

func TestPiecesAreBorrowedFromAnotherStore(t *testing.T) {
	lender, s, data := newShelf(t), newShelf(t), noise(1, 1<<20)
	lender.put(data)
	cut := s.Begin(nil)
	cut.Lenders = []int{lender.dir}
	s.must(cut.Run(s.fileOf(data), 1<<20, 0, time.Time{}))
	lender.collect()
	s.holds(cut.List(), data)
}

func TestAListNamesNothingButPieces(t *testing.T) {
	for _, line := range []string{"../log", "zeros-0", "zeros--1", "zeros-99999999999", "00-1", ""} {
		if list, err := Parse([]byte("zeros-5\n" + line + "\n")); !errors.Is(err, ErrDamaged) || len(list) != 1 {
			t.Errorf("%q gave %v and %v", line, list, err)
		}
	}
}
