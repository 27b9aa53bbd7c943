// Package pieces stores large files as lists of pieces, so that versions share what they have in common.
//
// A piece is a zstd file named by the SHA-256 and the length of its bytes, and never changes. It is
// synced before any list names it, and removed only once no list does.
package pieces

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"strconv"
)

// Pieces are 128 KiB on average. Smaller ones would lengthen each list by more than they save.
const (
	minPiece = 64 << 10
	maxPiece = 512 << 10
	cutBits  = 16 // a cut comes 2^16 bytes after minPiece, on average
	maxHole  = 1 << 30
)

// holeName stands for the checksum in the name of a hole, which would take long to work out.
const holeName = "zeros"

// ErrDamaged means that a list cannot be read, or that a piece is missing or has other bytes than its name says.
var ErrDamaged = errors.New("a piece of its kept copy is damaged or missing")

// Piece is a stretch of a file. A hole has no Sum.
type Piece struct {
	Sum  [sha256.Size]byte
	Size int64
}

func (p Piece) isHole() bool { return p.Sum == [sha256.Size]byte{} }

func (p Piece) appendName(name []byte) []byte {
	if p.isHole() {
		name = append(name, holeName...)
	} else {
		name = hex.AppendEncode(name, p.Sum[:])
	}
	return strconv.AppendInt(append(name, '-'), p.Size, 10)
}

func (p Piece) name() string { return string(p.appendName(nil)) }

func parseName(name []byte) (p Piece, ok bool) {
	sum, size, _ := bytes.Cut(name, []byte("-"))
	p.Size, _ = strconv.ParseInt(string(size), 10, 64) // 0 is refused below
	if string(sum) == holeName {
		return p, p.Size > 0 && p.Size <= maxHole
	}
	if len(sum) != hex.EncodedLen(len(p.Sum)) {
		return p, false
	}
	_, err := hex.Decode(p.Sum[:], sum)
	return p, err == nil && p.Size > 0 && p.Size <= maxPiece
}

// List is a file's pieces, in order.
type List []Piece

// Parse reads a list's text. With ErrDamaged it returns the lines that are sound.
func Parse(text []byte) (list List, err error) {
	list = make(List, 0, bytes.Count(text, []byte("\n")))
	for line := range bytes.Lines(text) {
		if p, ok := parseName(bytes.TrimSpace(line)); ok {
			list = append(list, p)
		} else {
			err = ErrDamaged
		}
	}
	return list, err
}

// Text returns a line with the name of each piece.
func (l List) Text() (text []byte) {
	for _, p := range l {
		text = append(p.appendName(text), '\n')
	}
	return text
}

// Size returns the length of the file.
func (l List) Size() (size int64) {
	for _, p := range l {
		size += p.Size
	}
	return size
}
