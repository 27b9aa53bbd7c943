package losses

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"compress/bzip2"
	"compress/gzip"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/keepfs/keepfs/journal"
)

// unpackPatience bounds the time that one reading spends on looking into compressed files.
const unpackPatience = 2 * time.Second

// decompressors are by a file's extension. A tar file needs none.
var decompressors = map[string]func(io.Reader) (io.Reader, error){
	".gz":  gunzip,
	".tgz": gunzip,
	".bz2": func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil },
	".xz":  func(r io.Reader) (io.Reader, error) { return xz.NewReader(bufio.NewReader(r)) },
	".zst": func(r io.Reader) (io.Reader, error) {
		return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20))
	},
}

func gunzip(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) }

func isPacked(file string) bool {
	extension := path.Ext(file)
	return decompressors[extension] != nil || extension == ".tar" || extension == ".zip"
}

// unpacker knows what the compressed files hold that a reading has looked into.
type unpacker struct {
	spent   time.Duration
	opened  map[string]bool
	members map[int64][]member // by size, up to that of a large file
}

// member is a file in a compressed one.
type member struct {
	fingerprint
	in      string
	written time.Time // when that was
	size    int64     // -1 if its format does not say
}

// findCompressed finds the deleted files that a compressed file holds today, if that was written in
// the stretch of the log or their command names it. It also finds those that have been decompressed.
func (r *reading) findCompressed(versions []*Version) {
	versions = filter(versions, func(v *Version) bool { return v.Deletes() && v.IsRegular() && v.Size > 0 })
	if len(versions) == 0 {
		return
	}
	u, start := &r.unpacker, time.Now()
	deadline := start.Add(unpackPatience - u.spent)
	defer func() { u.spent += time.Since(start) }()
	for _, packed := range r.packedFiles(versions) {
		u.lookInto(r.source.disk(), packed, deadline)
	}
	for _, v := range versions {
		content := func() io.Reader { return beforeDeadline{r.source.Read(v.file().Source), deadline} }
		if plain := strings.TrimSuffix(v.Home(), path.Ext(v.Home())); r.decompressedTo(v, content(), plain) {
			v.facts.movedTo = plain
		} else if holder := u.holderOf(v, content()); holder != "" {
			r.noteMove(v, holder)
		}
	}
}

// packedFiles returns the absolute paths of the compressed files that may hold versions, the likeliest first.
func (r *reading) packedFiles(versions []*Version) (files []string) {
	asked := map[uint64]bool{}
	for _, v := range versions {
		if !asked[v.Event] && slices.ContainsFunc(r.wordsOf(v.Event), isPacked) {
			files = append(files, filter(r.placesNamed(v.By), isPacked)...)
		}
		asked[v.Event] = true
	}
	for i := range slices.Backward(r.entries) {
		e := &r.entries[i]
		if isPacked(e.Path) && !e.Deletes() && r.tree.Generated(e.Path, false) == "" {
			files = append(files, filepath.Join(r.source.dir(), e.Path))
		}
	}
	return files
}

// decompressedTo reports whether v is a compressed file, and its event wrote what it holds to plain.
func (r *reading) decompressedTo(v *Version, content io.Reader, plain string) bool {
	decompress := decompressors[path.Ext(v.Home())]
	if decompress == nil || r.changed[change{v.Event, plain}] == "" || r.source.file(plain) == nil {
		return false
	}
	inside, err := decompress(content)
	if err != nil {
		return false
	}
	held, read := fingerprintOf(inside)
	written, readToo := fingerprintOf(r.source.Read(r.source.file(plain).Source))
	return read && readToo && held == written
}

func (u *unpacker) holderOf(v *Version, content io.Reader) string {
	members := u.members[min(v.Size, journal.Large)]
	if len(members) == 0 {
		return ""
	}
	own, read := fingerprintOf(content)
	for _, m := range members {
		sameSize := m.size < 0 || m.size == v.Size
		if read && m.fingerprint == own && sameSize && mayHold(m.written, v) {
			return m.in
		}
	}
	return ""
}

// lookInto notes the members of a compressed file, as far as they can be read by the deadline.
func (u *unpacker) lookInto(from disk, packed string, deadline time.Time) {
	if u.opened == nil {
		u.opened, u.members = map[string]bool{}, map[int64][]member{}
	}
	if u.opened[packed] || time.Now().After(deadline) {
		return
	}
	u.opened[packed] = true
	file, info := from.open(packed)
	if file == nil {
		return
	}
	defer file.Close()
	eachMember(packed, file, info, deadline, func(content io.Reader, size int64) {
		if sum, read := fingerprintOf(beforeDeadline{content, deadline}); read {
			u.members[sum.length] = append(u.members[sum.length], member{sum, packed, info.ModTime(), size})
		}
	})
}

// eachMember stops at what is damaged, since that holds nothing.
func eachMember(name string, file diskFile, info fs.FileInfo, deadline time.Time, visit func(content io.Reader, size int64)) {
	extension := filepath.Ext(name)
	if extension == ".zip" {
		if archive, err := zip.NewReader(file, info.Size()); err == nil {
			for _, packed := range archive.File {
				if content, err := packed.Open(); err == nil {
					visit(content, packed.FileInfo().Size())
					_ = content.Close() // it was only read
				}
			}
		}
		return
	}
	var content io.Reader = file
	if decompress := decompressors[extension]; decompress != nil {
		var err error
		if content, err = decompress(file); err != nil {
			return
		}
	}
	if extension != ".tar" && extension != ".tgz" && !strings.HasSuffix(name, ".tar"+extension) {
		visit(content, -1)
		return
	}
	archive := tar.NewReader(beforeDeadline{content, deadline})
	for header, err := archive.Next(); err == nil; header, err = archive.Next() {
		visit(archive, header.Size)
	}
}

// beforeDeadline is a reader that fails once its time is up.
type beforeDeadline struct {
	io.Reader
	deadline time.Time
}

func (b beforeDeadline) Read(p []byte) (int, error) {
	if time.Now().After(b.deadline) {
		return 0, os.ErrDeadlineExceeded
	}
	return b.Reader.Read(p)
}
