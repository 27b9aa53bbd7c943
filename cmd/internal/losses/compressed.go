package losses

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"compress/bzip2"
	"compress/gzip"
	"errors"
	"hash/maphash"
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

// unpackPatience bounds the time that one reading spends on reading compressed and large files through.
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

// start returns when the reading's time is up, and the function that stops the clock.
func (u *unpacker) start() (deadline time.Time, stop func()) {
	start := time.Now()
	return start.Add(unpackPatience - u.spent), func() { u.spent += time.Since(start) }
}

// member is the content of a file, or of one in a compressed file.
type member struct {
	beginning, whole uint64 // sums of up to journal.Large bytes, and of all
	length           int64  // of the beginning
	size             int64  // or unmeasured
	in               string // an absolute path
}

// unmeasured is the size of what there was no time to read to its end.
const unmeasured = -1

var sumSeed = maphash.MakeSeed()

// measure reads the beginning of content, and the rest until deadline. It reports false for what is
// damaged or cut short.
func measure(content io.Reader, deadline time.Time) (m member, intact bool) {
	var sum maphash.Hash
	sum.SetSeed(sumSeed)
	length, err := io.Copy(&sum, io.LimitReader(content, journal.Large))
	m = member{beginning: sum.Sum64(), length: length, size: length}
	if err == nil && length == journal.Large {
		length, err = io.CopyBuffer(&sum, beforeDeadline{content, deadline}, make([]byte, headSize))
		m.size += length
	}
	if m.whole = sum.Sum64(); errors.Is(err, os.ErrDeadlineExceeded) {
		m.size, err = unmeasured, nil
	}
	return m, err == nil
}

// among finds the one of members that has file's content. It is unmeasured if there was time to compare
// only their beginnings.
func (r *reading) among(members []member, file *restore.Version, deadline time.Time) (member, bool) {
	members = filter(members, func(m member) bool { return m.size == file.Size || m.size == unmeasured })
	if len(members) == 0 {
		return member{}, false
	}
	own, read := measure(r.source.Read(file.Source), deadline)
	for _, m := range members {
		if own.size == unmeasured {
			m.size = unmeasured
		}
		if read && m.beginning == own.beginning && (m.size == unmeasured || m.whole == own.whole) {
			return m, true
		}
	}
	return member{}, false
}

// findCompressed finds the deleted files that a compressed file holds today, if that was written in
// the stretch of the log or their command names it. It also finds those that have been decompressed.
func (r *reading) findCompressed(versions []*Version) {
	versions = filter(versions, func(v *Version) bool { return v.Deletes() && v.IsRegular() && v.Size > 0 })
	if len(versions) == 0 {
		return
	}
	deadline, stop := r.unpacker.start()
	defer stop()
	for _, packed := range r.packedFiles(versions) {
		r.unpacker.lookInto(r.source.disk(), packed, deadline)
	}
	for _, v := range versions {
		if m, found := r.holderOf(v, deadline); found {
			r.noteMove(v, m)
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
			if m, intact := measure(content, deadline); intact {
				m.in = filepath.Join(r.source.dir(), plain)
				if m, found := r.among([]member{m}, r.source.file(plain), deadline); found {
					return m, true
				}
			}
		}
	}
	if time.Since(deadline) > unpackPatience { // unpacking may have used up the time
		return member{}, false
	}
	return r.among(r.unpacker.members[min(v.Size, journal.Large)], v.file(), deadline)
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
		if m, intact := measure(content, deadline); intact {
			m.in = packed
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
