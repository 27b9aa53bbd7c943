package journal

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keepfs/keepfs/journal/internal/sys"
)

// project is a folder with an open archive. It changes files as the overlay does.
type project struct {
	*testing.T
	*Archive
	folder    string
	elsewhere string
	event     uint64
}

// tempDir is t.TempDir for a folder that may hold an archive, whose modes would stop that.
func tempDir(t *testing.T, parent string) string {
	dir, err := os.MkdirTemp(parent, "journal") //nolint:usetesting // see above
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		at, err := OpenFolder(filepath.Dir(dir))
		if err != nil {
			t.Fatal(err)
		}
		defer at.Close()
		if err := (Location{at.Dir, filepath.Base(dir)}).removeTree(); err != nil && sys.OpenFilesMove {
			t.Error(err) // on Windows, a damaged index stays mapped until the process ends
		}
	})
	return dir
}

func newProject(t *testing.T) *project { return newProjectWith(t, "") }

// newProjectWith has its archive in the folder outside, unless that is "".
func newProjectWith(t *testing.T, outside string) *project {
	p := &project{T: t, folder: tempDir(t, ""), elsewhere: outside}
	t.Cleanup(p.crash)
	p.reopen(Options{Create: true})
	p.begin("rm")
	return p
}

func (p *project) must(errs ...error) {
	p.Helper()
	if err := errors.Join(errs...); err != nil {
		p.Fatal(err)
	}
}

func (p *project) reopen(options Options) {
	p.Helper()
	var err error
	options.Outside = p.elsewhere
	p.Archive, err = Open(p.folder, options)
	p.must(err)
}

func (p *project) close() {
	p.Helper()
	err := p.Close()
	p.Archive = nil
	p.must(err)
}

// crash lets go of the archive as kill -9 does: nothing more is written.
func (p *project) crash() {
	if a := p.Archive; a != nil {
		a.dropIndex()
		a.log.Close()
		a.unlock()
		for _, fd := range []int{a.kept, a.scratch, a.dir, a.root, a.parent, a.lockFile, a.copies.dir, a.lists.dir, a.lists.piecesDir} {
			closeFolder(&fd)
		}
	}
	p.Archive = nil
}

func (p *project) begin(command string) {
	p.Helper()
	var err error
	p.event, err = p.BeginEvent(Event{Time: time.Now(), Command: command})
	p.must(err)
}

func (p *project) path(name string) string { return filepath.Join(p.folder, name) }

func (p *project) write(name, content string) {
	p.Helper()
	p.must(os.MkdirAll(filepath.Dir(p.path(name)), 0o755), os.WriteFile(p.path(name), []byte(content), 0o644))
}

// read returns "" for a missing file.
func (p *project) read(name string) string {
	content, _ := os.ReadFile(p.path(name))
	return string(content)
}

func (p *project) describe(op Op, name string) (*Entry, Location) {
	p.Helper()
	at := Location{p.root, name}
	if strings.Contains(name, "/") {
		folder, err := Locate(p.root, name)
		p.must(err)
		p.Cleanup(folder.Close)
		at = folder
	}
	info, err := at.Info()
	p.must(err)
	return &Entry{Event: p.event, Op: op, Path: name, Meta: info.Meta}, at
}

func (p *project) unlink(name string, flags Flags) error {
	e, at := p.describe(Unlink, name)
	e.Flags = flags
	v, err := p.PrepareToKeep(e, at, p.device)
	defer v.Done()
	if err != nil {
		return err
	}
	return p.Delete(v)
}

// lose makes a file and deletes it.
func (p *project) lose(name, content string, flags Flags) {
	p.Helper()
	p.write(name, content)
	p.must(p.unlink(name, flags))
}

func (p *project) rename(from, to string) error {
	moved, _ := p.describe(Rename, from)
	moved.From, moved.Path = from, to
	var v *Outgoing
	if p.read(to) != "" {
		e, at := p.describe(Replace, to)
		var err error
		v, err = p.PrepareToKeep(e, at, p.device)
		if err != nil {
			return err
		}
		defer v.Done()
	}
	return p.Move(moved, v, func() error { return os.Rename(p.path(from), p.path(to)) })
}

func (p *project) overwrite(name, content string) error {
	e, _ := p.describe(Write, name)
	file, err := Location{p.root, name}.Open()
	p.must(err)
	defer file.Close()
	copied, err := p.CopyOut(int(file.Fd()), &e.Meta, NoLimit)
	defer copied.Done()
	if err == nil {
		err = p.KeepCopy(e, copied)
	}
	if err == nil {
		err = p.SyncKept(copied)
	}
	if err == nil {
		p.write(name, content)
	}
	return err
}

func (p *project) shorten(name string, size int64) error {
	e, at := p.describe(Truncate, name)
	file, err := Location{p.root, name}.Open()
	p.must(err)
	head, err := p.CopyHead(int(file.Fd()), e.Meta, size)
	p.must(file.Close())
	defer head.Done()
	if err != nil {
		return err
	}
	return p.Shorten(e, at, head)
}

func (p *project) entries() []Entry {
	p.Helper()
	entries, err := p.Entries(Query{})
	p.must(err)
	return entries
}

// versions lists each kept version as path=content, oldest first.
func (p *project) versions() []string {
	p.Helper()
	var versions []string
	for _, e := range p.entries() {
		if e.Has(Kept) {
			content, err := p.ReadAt(Source{Entry: e.ID, Size: e.Size}, 0, int(e.Size))
			_, checkErr := p.Check(e.ID)
			p.must(err, checkErr)
			versions = append(versions, e.Path+"="+string(content))
		}
	}
	return versions
}

func (p *project) keeps(want ...string) {
	p.Helper()
	if got := p.versions(); !slices.Equal(got, want) {
		p.Errorf("the archive keeps %q, not %q", got, want)
	}
}

func (p *project) verify(repair bool) []Finding {
	p.Helper()
	report, err := p.Verify(repair)
	p.must(err)
	return report.Findings
}

func (p *project) isSound() {
	p.Helper()
	if findings := p.verify(false); len(findings) > 0 {
		p.Errorf("Verify found %+v", findings)
	}
}

// age moves the whole history into the past. The archive is left open.
func (p *project) age(by time.Duration) {
	p.Helper()
	p.must(p.retireCopies())
	var log []byte
	for reader := newLogReader(p.log, 0, p.logSize); reader.offset < p.logSize; {
		r, _, err := reader.next()
		p.must(err)
		if r.Entry != nil {
			r.Entry.Time = r.Entry.Time.Add(-by)
		} else if r.Event != nil {
			r.Event.Time = r.Event.Time.Add(-by)
		}
		log = r.appendTo(log)
	}
	p.crash()
	p.write("_archive/log", string(log))
	p.must(os.RemoveAll(p.path("_archive/index.db")))
	p.reopen(Options{})
}
