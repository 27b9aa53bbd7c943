package losses

import (
	"cmp"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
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

// findMovedAndEdited finds the deleted files that live on in a file which their event made. A checkpoint
// cannot tell a rename from a deletion once the file has changed as well. Unless the command is known to
// move files, every line has to be there: a similar file may lack just what mattered.
func (r *reading) findMovedAndEdited(versions []*Version) {
	const few = 8
	versions = filter(versions, func(v *Version) bool { return v.Deletes() && v.By.Checkpoint && v.IsRegular() && v.Size > 0 })
	if len(versions) == 0 {
		return
	}
	deleters := map[uint64]bool{}
	for _, v := range versions {
		deleters[v.Event] = true
	}
	made := map[change][]string{} // by their names, and all under ""
	for i := range r.entries {
		if e := &r.entries[i]; e.Op == journal.Create && deleters[e.Event] && e.IsRegular() && !e.Has(journal.Cache) && r.isWorkPath(e.Path) {
			for _, name := range []string{path.Base(e.Path), ""} {
				made[change{e.Event, name}] = append(made[change{e.Event, name}], e.Path)
			}
		}
	}
	for _, v := range versions {
		others := made[change{v.Event, path.Base(v.Home())}]
		if all := made[change{v.Event, ""}]; len(all) <= few {
			others = all
		}
		for _, other := range others[:min(len(others), few)] {
			now := r.source.file(other)
			if r.fateOf(v.file(), now).livesOn() && (slices.Contains(r.wordsOf(v.Event), "mv") || r.hasAllLines(v.file(), now)) {
				v.facts.movedTo = other
				break
			}
		}
	}
}

// findMoved finds the deleted files that lie, as they were, in a place that their command names.
func (r *reading) findMoved(versions []*Version) {
	deadline, stop := r.unpacker.start()
	defer stop()
	places := map[uint64][]string{}
	for _, v := range versions {
		if !v.Deletes() || !v.IsRegular() || r.late() || !mayCopy(v.By, r.wordsOf(v.Event)) {
			continue
		}
		if _, known := places[v.Event]; !known {
			places[v.Event] = r.placesNamed(v.By)
		}
		for _, place := range places[v.Event] {
			if m, found := r.copyIn(place, v, deadline); found {
				r.noteMove(v, m)
				break
			}
		}
	}
}

// noteMove notes that m holds v. A file in a temp folder will not for long.
func (r *reading) noteMove(v *Version, m member) {
	v.facts.movedTo = r.shortName(m.in)
	inTemp := slices.ContainsFunc([]string{os.TempDir(), "/tmp"}, func(temp string) bool {
		return proc.Within(m.in, filepath.Clean(temp)) && !proc.Within(r.source.dir(), proc.Physical(temp))
	})
	if inTemp {
		v.facts.doubt = "is temporary"
	} else if m.size == unmeasured {
		v.facts.doubt = "there was no time to check"
	}
}

// copyIn finds the copy of v that is place, or that lies there under the last steps of v's path.
func (r *reading) copyIn(place string, v *Version, deadline time.Time) (member, bool) {
	steps := strings.Split(v.Home(), "/")
	for i := range len(steps) + 1 {
		other := filepath.Join(place, filepath.Join(steps[i:]...))
		file, info := r.source.disk().open(other)
		if file == nil {
			continue
		}
		var m member
		read := false
		if info.Size() == v.Size && r.shortName(other) != v.Home() {
			m, read = measure(file, deadline)
		}
		_ = file.Close() // it was only read
		if m.in = other; read {
			if m, found := r.among([]member{m}, v.file(), deadline); found {
				return m, true
			}
		}
	}
	return member{}, false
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
