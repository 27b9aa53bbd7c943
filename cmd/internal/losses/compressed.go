package losses

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"compress/bzip2"
	"compress/gzip"
	"errors"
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
	"github.com/keepfs/keepfs/restore"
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
	size    int64     // or unmeasured
}

// unmeasured is the size of what there was no time to read to its end.
const unmeasured = -1

// measure reads all of content, since the beginning of a large file may be all that was packed. It
// reports false for what is damaged or cut short.
func measure(content io.Reader) (m member, intact bool) {
	if m.fingerprint, intact = fingerprintOf(content); !intact {
		return m, false
	}
	rest, err := io.Copy(io.Discard, content)
	if m.size = m.length + rest; errors.Is(err, os.ErrDeadlineExceeded) {
		m.size, err = unmeasured, nil
	}
	return m, err == nil
}

// mayBe reports whether m, whose fingerprint is a file's, may be all of that file.
func (m member) mayBe(file *restore.Version) bool { return m.size == file.Size || m.size == unmeasured }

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
		if m, found := r.holderOf(v, deadline); found {
			r.noteMove(v, m.in)
			if m.size == unmeasured {
				v.facts.doubt = "there was no time to check"
			}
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

// holderOf finds v in a compressed file or, if v is one itself, what its event has unpacked from it.
func (r *reading) holderOf(v *Version, deadline time.Time) (member, bool) {
	extension := path.Ext(v.Home())
	plain, decompress := strings.TrimSuffix(v.Home(), extension), decompressors[extension]
	if decompress != nil && r.changed[change{v.Event, plain}] != "" && r.source.file(plain) != nil {
		if content, err := decompress(r.source.Read(v.file().Source)); err == nil {
			m, intact := measure(beforeDeadline{content, deadline})
			if file := r.source.file(plain); intact && m.mayBe(file) && r.hasFingerprint(file, m.fingerprint) {
				m.in = filepath.Join(r.source.dir(), plain)
				return m, true
			}
		}
	}
	members := r.unpacker.members[min(v.Size, journal.Large)]
	if len(members) == 0 || time.Since(deadline) > unpackPatience { // unpacking may have used up the time
		return member{}, false
	}
	own, read := fingerprintOf(r.source.Read(v.file().Source))
	for _, m := range members {
		if read && m.fingerprint == own && m.mayBe(v.file()) && mayHold(m.written, v) {
			return m, true
		}
	}
	return member{}, false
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
	eachMember(packed, file, info, func(content io.Reader) bool {
		if m, intact := measure(beforeDeadline{content, deadline}); intact {
			m.in, m.written = packed, info.ModTime()
			u.members[m.length] = append(u.members[m.length], m)
		}
		return time.Now().Before(deadline)
	})
}

// eachMember stops at what is damaged, since that holds nothing.
func eachMember(name string, file diskFile, info fs.FileInfo, visit func(content io.Reader) (goOn bool)) {
	extension := filepath.Ext(name)
	if extension == ".zip" {
		if archive, err := zip.NewReader(file, info.Size()); err == nil {
			for _, packed := range archive.File {
				if content, err := packed.Open(); err == nil {
					goOn := visit(content)
					_ = content.Close() // it was only read
					if !goOn {
						return
					}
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
		visit(content)
		return
	}
	for archive := tar.NewReader(content); ; {
		if _, err := archive.Next(); err != nil || !visit(archive) {
			return
		}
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
