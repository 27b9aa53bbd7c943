package pieces

import (
	"bytes"
	"crypto/sha256"
	"io"
	"os"
	"slices"
	"time"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

// Layout is a list that knows where each piece lies in its file.
type Layout struct {
	list List
	ends []int64
}

// Layout lays l out.
func (l List) Layout() *Layout {
	ends, end := make([]int64, len(l)), int64(0)
	for i, p := range l {
		end += p.Size
		ends[i] = end
	}
	return &Layout{l, ends}
}

// Reader reads a file from its pieces, and checks each. It is not safe for concurrent use.
type Reader struct {
	*Layout
	dir          int
	piece        Piece // whose bytes data has
	data, buffer []byte
}

// Open returns a reader of the file that layout describes.
func (s *Store) Open(layout *Layout) *Reader { return &Reader{Layout: layout, dir: s.dir} }

// Close does nothing: a piece is open only while it is read.
func (r *Reader) Close() error { return nil }

// Size returns the length of the file.
func (l *Layout) Size() int64 {
	if len(l.ends) == 0 {
		return 0
	}
	return l.ends[len(l.ends)-1]
}

// span is a stretch of a file: a piece, a hole, or else plain bytes.
type span struct {
	start, end int64
	hole       bool
	piece      Piece // zero in a plain file
}

// spanAt returns the piece that has the byte at offset, which is within the file.
func (l *Layout) spanAt(offset int64) span {
	i, _ := slices.BinarySearch(l.ends, offset+1)
	p := l.list[i]
	return span{l.ends[i] - p.Size, l.ends[i], p.isHole(), p}
}

func (r *Reader) bytesOf(p Piece) ([]byte, error) {
	if p == r.piece {
		return r.data, nil
	}
	if r.buffer == nil {
		r.buffer = make([]byte, maxFile)
	}
	r.piece = Piece{}
	frames, err := load(r.dir, p, r.buffer)
	if err != nil {
		return nil, err
	}
	r.data, err = unpack(p, frames, r.data)
	if err == nil {
		r.piece = p
	}
	return r.data, err
}

// ReadAt implements io.ReaderAt.
func (r *Reader) ReadAt(into []byte, offset int64) (n int, err error) {
	for n < len(into) {
		if offset < 0 || offset >= r.Size() {
			return n, io.EOF
		}
		at := r.spanAt(offset)
		part := into[n:][:min(int64(len(into)-n), at.end-offset)]
		if at.hole {
			clear(part)
		} else if data, err := r.bytesOf(at.piece); err != nil {
			return n, err
		} else {
			copy(part, data[offset-at.start:])
		}
		n, offset = n+len(part), offset+int64(len(part))
	}
	return n, nil
}

// CopyTo gives the empty file to the first size bytes, and keeps holes.
func (r *Reader) CopyTo(to *os.File, size int64) error {
	if size > r.Size() {
		return io.ErrUnexpectedEOF
	}
	for offset := int64(0); offset < size; {
		at := r.spanAt(offset)
		if !at.hole {
			data, err := r.bytesOf(at.piece)
			if err == nil {
				_, err = to.WriteAt(data[:min(at.end, size)-offset], offset)
			}
			if err != nil {
				return err
			}
		}
		offset = at.end
	}
	return to.Truncate(size)
}

// Check reads each piece that is not in sound, and adds it.
func (r *Reader) Check(sound map[Piece]bool) error {
	for _, p := range r.list {
		if p.isHole() || sound[p] {
			continue
		}
		if _, err := r.bytesOf(p); err != nil {
			return err
		}
		sound[p] = true
	}
	return nil
}

// Resembles reports whether file has a sample of l's pieces in their places, the first and last among them.
func (l List) Resembles(file io.ReaderAt) bool {
	const samples = 32
	buffer, offset := make([]byte, maxPiece), int64(0)
	for i, p := range l {
		if sampled := i%(len(l)/samples+1) == 0 || i == len(l)-1; sampled && !p.isHole() {
			if n, _ := file.ReadAt(buffer[:p.Size], offset); sha256.Sum256(buffer[:n]) != p.Sum {
				return false
			}
		}
		offset += p.Size
	}
	return true
}

// spanOf returns the stretch of file, below size, that begins at offset or has it.
func spanOf(file io.ReaderAt, offset, size int64) span {
	switch file := file.(type) {
	case *Reader:
		if offset < file.Size() {
			return file.spanAt(offset)
		}
	case *os.File:
		if size > maxPiece {
			start, end := sys.NextData(file, offset, size)
			if start > offset {
				return span{start: offset, end: start, hole: true}
			}
			return span{start: offset, end: end}
		}
	}
	return span{start: offset, end: size}
}

// Equal reports whether file and kept, each plain or a Reader, begin with the same size bytes. It
// reads no holes and, where names will do, no pieces. Unless deadline is zero, it fails then with ErrOutOfTime.
func Equal(file, kept io.ReaderAt, size int64, deadline time.Time) (bool, error) {
	var one, other span
	buffer := make([]byte, 2*min(size, maxPiece))
	for offset := int64(0); offset < size; {
		if offset > 0 && isPast(deadline) {
			return false, ErrOutOfTime
		}
		if offset >= one.end {
			one = spanOf(file, offset, size)
		}
		if offset >= other.end {
			other = spanOf(kept, offset, size)
		}
		end := min(one.end, other.end, size)
		isPiece := other.piece.Size > 0 && !other.hole
		if one.hole && other.hole || isPiece && one == other {
			offset = end
			continue
		}
		byName := isPiece && other.start == offset && other.end <= size
		if end = min(end, offset+maxPiece); byName {
			end = other.end
		}
		got, want := buffer[:end-offset], buffer[len(buffer)/2:][:end-offset]
		if n, err := file.ReadAt(got, offset); n < len(got) {
			return false, err
		}
		if byName {
			if sha256.Sum256(got) != other.piece.Sum {
				return false, nil
			}
		} else if n, err := kept.ReadAt(want, offset); n < len(want) || !bytes.Equal(got, want) {
			return false, err
		}
		offset = end
	}
	return true, nil
}
