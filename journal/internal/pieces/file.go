package pieces

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"sync"
	"syscall"

	"github.com/klauspost/compress/zstd"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

// A piece's file ends in a seal: a frame that zstd skips, with the CRC-32 of the file's name and of
// all before the frame. It shows that a piece can be built on, many times faster than its SHA-256 would.
const (
	sealHead = "\x50\x2a\x4d\x18\x04\x00\x00\x00"
	sealSize = len(sealHead) + crc32.Size
	maxFile  = 2 * maxPiece
)

// workers is how many pieces are compressed at once, at most.
const workers = 4

var encoder = sync.OnceValue(func() *zstd.Encoder {
	e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithWindowSize(maxPiece), zstd.WithEncoderConcurrency(workers))
	return e // only wrong options fail
})

var decoder = sync.OnceValue(func() *zstd.Decoder {
	d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxFile))
	return d // as above
})

func sealOf(name string, frames []byte) []byte {
	sum := crc32.Update(crc32.ChecksumIEEE([]byte(name)), crc32.IEEETable, frames)
	return binary.LittleEndian.AppendUint32([]byte(sealHead), sum)
}

// pack returns the file of p, whose bytes are data unless it is a hole. It may reuse buffer.
func pack(p Piece, data, buffer []byte) []byte {
	frames := buffer[:0]
	if p.isHole() {
		zeros := make([]byte, maxPiece)
		frames = bytes.Repeat(encoder().EncodeAll(zeros, nil), int(p.Size/maxPiece))
		data = zeros[:p.Size%maxPiece]
	}
	frames = encoder().EncodeAll(data, frames)
	return append(frames, sealOf(p.name(), frames)...)
}

// load reads the file of p in the folder dir into buffer, which has maxFile bytes, and checks its seal.
func load(dir int, p Piece, buffer []byte) ([]byte, error) {
	name := p.name()
	fd, err := sys.Open(dir, name, os.O_RDONLY)
	if errors.Is(err, syscall.ENOENT) {
		return nil, ErrDamaged
	} else if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), name)
	defer file.Close()
	size, err := file.ReadAt(buffer[:maxFile], 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	frames := buffer[:max(size-sealSize, 0)]
	if !bytes.Equal(buffer[len(frames):size], sealOf(name, frames)) {
		return nil, ErrDamaged
	}
	return frames, nil
}

// unpack returns the bytes of p, which load has read, if they are what its name says. It may reuse buffer.
func unpack(p Piece, frames, buffer []byte) ([]byte, error) {
	data, err := decoder().DecodeAll(frames, buffer[:0])
	if err != nil || int64(len(data)) != p.Size || sha256.Sum256(data) != p.Sum {
		return nil, ErrDamaged
	}
	return data, nil
}
