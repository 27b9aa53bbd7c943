package losses

import (
	"cmp"
	"crypto/sha256"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
	"github.com/keepfs/keepfs/restore"
)

// disk reads today's files, also outside the project.
type disk interface {
	exists(path string) bool
	// open returns nil for what is no regular file that can be read.
	open(path string) (diskFile, fs.FileInfo)
}

type diskFile interface {
	io.ReadCloser
	io.ReaderAt
}

type realDisk struct{}

func (realDisk) exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (realDisk) open(path string) (diskFile, fs.FileInfo) {
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
		if file, err := os.Open(path); err == nil {
			return file, info
		}
	}
	return nil, nil
}

// A fingerprint tells a small file by all its bytes, and a large one by its beginning.
type fingerprint struct {
	sum    [sha256.Size]byte
	length int64 // of what was summed
}

func fingerprintOf(content io.Reader) (fingerprint, bool) {
	hash := sha256.New()
	length, err := io.Copy(hash, io.LimitReader(content, journal.Large))
	return fingerprint{[sha256.Size]byte(hash.Sum(nil)), length}, err == nil
}

// mayHold reports whether a copy that was written at the given time may have all of v, given that
// their fingerprints match. Of a large file, an older copy may have only the beginning.
func mayHold(written time.Time, v *Version) bool {
	return v.Size < journal.Large || !written.Before(v.Mtime.Truncate(time.Second))
}

// findMoved finds the deleted files that lie, as they were, in a place that their command names.
func (r *reading) findMoved(versions []*Version) {
	places := map[uint64][]string{}
	for _, v := range versions {
		if !v.Deletes() || !v.IsRegular() || r.late() || !mayCopy(v.By, r.wordsOf(v.Event)) {
			continue
		}
		if _, known := places[v.Event]; !known {
			places[v.Event] = r.placesNamed(v.By)
		}
		for _, place := range places[v.Event] {
			if to := r.copyIn(place, v); to != "" {
				r.noteMove(v, to)
				break
			}
		}
	}
}

// noteMove notes that the file at the absolute path holds v. One in a temp folder will not for long.
func (r *reading) noteMove(v *Version, path string) {
	v.facts.movedTo = r.shortName(path)
	inTemp := slices.ContainsFunc([]string{os.TempDir(), "/tmp"}, func(temp string) bool {
		return proc.Within(path, filepath.Clean(temp)) && !proc.Within(r.source.dir(), proc.Physical(temp))
	})
	if inTemp {
		v.facts.doubt = "is temporary"
	}
}

// copyIn returns the copy of v that is place, or that lies there under the last steps of v's path, or "".
func (r *reading) copyIn(place string, v *Version) string {
	steps := strings.Split(v.Home(), "/")
	for i := range len(steps) + 1 {
		path := filepath.Join(place, filepath.Join(steps[i:]...))
		file, info := r.source.disk().open(path)
		if file == nil {
			continue
		}
		same := info.Size() == v.Size && mayHold(info.ModTime(), v)
		if same {
			others, read := fingerprintOf(file)
			same = read && r.hasFingerprint(v.file(), others)
		}
		_ = file.Close() // it was only read
		if same && r.shortName(path) != v.Home() {
			return path
		}
	}
	return ""
}

func (r *reading) hasFingerprint(file *restore.Version, wanted fingerprint) bool {
	own, read := fingerprintOf(r.source.Read(file.Source))
	return read && own == wanted
}

// placesNamed returns the absolute paths of what exists, and is named by a word of event's command.
func (r *reading) placesNamed(event *journal.Event) (places []string) {
	const most = 16
	script, err := syntax.NewParser().Parse(strings.NewReader(event.Command), "")
	if err != nil {
		return nil
	}
	shell := &expand.Config{Env: expand.ListEnviron(os.Environ()...)}
	folder, entering := cmp.Or(event.Dir, r.source.dir()), false
	syntax.Walk(script, func(node syntax.Node) bool {
		word, isWord := node.(*syntax.Word)
		if !isWord {
			return true
		}
		path, err := expand.Literal(shell, word)
		if err != nil || path == "" {
			return false
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(folder, path)
		}
		if entering {
			folder = path
		}
		entering = word.Lit() == "cd"
		if !slices.Contains(places, path) && !class.Generated(filepath.ToSlash(path)) && r.source.disk().exists(path) {
			places = append(places, path)
		}
		return false
	})
	return places[max(len(places)-most, 0):] // a destination comes last
}

// shortName returns an absolute path as the project's history names it, if it lies in the project.
func (r *reading) shortName(path string) string {
	if name, inside := proc.Below(r.source.dir(), path); inside {
		return name
	}
	return path
}
