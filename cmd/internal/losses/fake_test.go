package losses

import (
	"context"
	"crypto/sha1"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/git"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
	"github.com/keepfs/keepfs/restore"
)

// fake is a project in memory, with one repository. Its changes are recorded as a mount would.
type fake struct {
	now     time.Time
	files   map[string]fakeFile
	kept    map[uint64]string
	entries []journal.Entry
	events  []journal.Event

	head              map[string]string // the last commit's blob at each path
	committed         map[string]time.Time
	held              map[string]bool // the blobs and commits that a ref leads to
	had               map[string]bool // by a ref's name and a commit
	refs              []restore.EventRefChange
	changed           map[string]bool // what ChangedSince answers
	squashed, ignored map[string]bool
}

type fakeFile struct {
	content string
	mtime   time.Time
}

// newFake makes a project whose files, given as paths and contents in turn, are a day old.
func newFake(files ...string) *fake {
	f := &fake{
		now: time.Now().Add(-time.Hour), files: map[string]fakeFile{}, kept: map[uint64]string{},
		head: map[string]string{}, committed: map[string]time.Time{}, held: map[string]bool{}, had: map[string]bool{},
		squashed: map[string]bool{}, ignored: map[string]bool{},
	}
	for pair := range slices.Chunk(append(files, ".git/objects/pack", ""), 2) {
		f.files[pair[0]] = fakeFile{pair[1], f.now.Add(-24 * time.Hour)}
	}
	return f
}

// run begins the event of a command that the user typed a minute after the last.
func (f *fake) run(command string) *fake {
	f.now = f.now.Add(time.Minute)
	f.events = append(f.events, journal.Event{ID: uint64(len(f.events) + 1), Time: f.now, End: f.now, Command: command})
	return f
}

func (f *fake) event() *journal.Event { return &f.events[len(f.events)-1] }

func (f *fake) agentRuns(command string) *fake {
	f.run(command).event().Prompt = 1
	return f
}

// recovers begins the event of a recovery that takes back the event numbered undone.
func (f *fake) recovers(undone int) *fake {
	f.run("keepfs undo").event().Recovery = true
	f.events[undone-1].UndoneBy = f.event().ID
	return f
}

func (f *fake) record(op journal.Op, path string) {
	e := journal.Entry{ID: uint64(len(f.entries) + 1), Event: f.event().ID, Time: f.now, Op: op, Path: path, Meta: f.file(path).Meta}
	if e.Destroys() {
		e.Flags, f.kept[e.ID] = journal.Kept, f.files[path].content
	}
	f.entries = append(f.entries, e)
	if tally := &f.event().Tally; tally.Entries == 0 {
		tally.First = e.ID
	}
	f.event().Tally.Entries++
}

func (f *fake) remove(path string) *fake {
	f.record(journal.Unlink, path)
	delete(f.files, path)
	return f
}

func (f *fake) write(path, content string) *fake {
	_, exists := f.files[path]
	if exists {
		f.record(journal.Write, path)
	}
	f.files[path] = fakeFile{content, f.now}
	if !exists {
		f.record(journal.Create, path)
	}
	return f
}

// append adds to the file called a.
func (f *fake) append(more string) *fake {
	const path = "a"
	f.record(journal.Write, path)
	f.entries[len(f.entries)-1].Flags = journal.Append
	f.files[path] = fakeFile{f.files[path].content + more, f.now}
	return f
}

// putBack brings back the version of the first entry, as it was.
func (f *fake) putBack() *fake {
	e := f.entries[0]
	f.files[e.Path] = fakeFile{f.kept[e.ID], e.Mtime}
	f.record(journal.Create, e.Path)
	return f
}

// commit commits the file at path as it is.
func (f *fake) commit(path string) *fake {
	content := f.files[path].content
	blob := fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content)))
	f.head[path], f.held[blob], f.committed[path] = blob, true, f.now
	if len(f.events) > 0 {
		f.write(".git/objects/"+blob[:2]+"/"+blob[2:], content)
	}
	return f
}

// dropsRef has the event rewrite git's packed refs without one, which today is at another commit or none.
func (f *fake) dropsRef(name, commit, today string) *fake {
	change := restore.RefChange{Repository: ".git", Name: name, From: commit}
	f.refs = append(f.refs, restore.EventRefChange{RefChange: change, Event: f.event().ID, Today: today})
	return f.write(".git/packed-refs", "without "+name)
}

func (f *fake) account(t *testing.T) *Account {
	t.Helper()
	account, err := readFrom(f, Query{}, draftAge)
	if err != nil {
		t.Fatal(err)
	}
	account.Refine()
	return account
}

func (f *fake) Entries(journal.Query) ([]journal.Entry, error) { return slices.Clone(f.entries), nil }

func (f *fake) Events(q journal.EventQuery) (journal.EventList, error) {
	return journal.EventList{Events: filter(f.events, func(e journal.Event) bool { return slices.Contains(q.IDs, e.ID) })}, nil
}

func (f *fake) content(s journal.Source) string {
	if s.Entry != 0 {
		return f.kept[s.Entry]
	}
	return f.files[s.Live].content
}

func (f *fake) Read(s journal.Source) io.Reader { return strings.NewReader(f.content(s)) }

func (f *fake) ReadAt(s journal.Source, offset int64, length int) ([]byte, error) {
	return io.ReadAll(io.NewSectionReader(strings.NewReader(f.content(s)), offset, int64(length)))
}

func (f *fake) ReadMany(sources []journal.Source) (contents [][]byte, _ error) {
	for _, s := range sources {
		contents = append(contents, []byte(f.content(s)))
	}
	return contents, nil
}

func (f *fake) Same(one, other journal.Source) (bool, error) {
	return f.content(one) == f.content(other), nil
}

func (f *fake) ChangedSince([]restore.Deletion) (map[string]bool, error) { return f.changed, nil }

func (f *fake) RefChanges(_ string, events map[uint64]bool) ([]restore.EventRefChange, error) {
	return filter(f.refs, func(c restore.EventRefChange) bool { return events[c.Event] }), nil
}

func (f *fake) DatabaseChanges([]*journal.Entry) (map[string][]restore.DatabaseChange, error) {
	return nil, nil
}

func (f *fake) SameContent(_, _ *restore.Version) bool { return false }

func (f *fake) IsRepository(string) bool          { return true }
func (f *fake) dir() string                       { return filepath.FromSlash("/project") }
func (f *fake) classes() *class.Tree              { return &class.Tree{} }
func (f *fake) workTree(string) (gitRepo, string) { return f, f.dir() }
func (f *fake) gitFolder(string) gitRepo          { return f }

func (f *fake) file(path string) *restore.Version {
	const regular = 0o100644
	file, exists := f.files[path]
	if !exists {
		return nil
	}
	size := int64(len(file.content))
	return &restore.Version{Meta: journal.Meta{Mode: regular, Size: size, Mtime: file.mtime}, Source: journal.Source{Live: path, Size: size}}
}

func (f *fake) has(path string) bool {
	for file := range f.files {
		if journal.Under(file, path) {
			return true
		}
	}
	return false
}

func (f *fake) Objects(context.Context, []string) map[string]git.Object {
	return map[string]git.Object{"HEAD": {ID: strings.Repeat("0", 2*sha1.Size)}}
}

func (f *fake) Files(context.Context, string, []string) map[string]string     { return f.head }
func (f *fake) ChangedBy(context.Context, string) ([]string, error)           { return []string{"stashed"}, nil }
func (f *fake) LastCommitted(context.Context, time.Time) map[string]time.Time { return f.committed }
func (f *fake) Holds(context.Context, []string) map[string]bool               { return f.held }
func (f *fake) OnRefs(context.Context, []string) map[string]bool              { return f.held }
func (f *fake) HasHad(_ context.Context, name, commit string) bool            { return f.had[name+" "+commit] }
func (f *fake) Squashed(_ context.Context, commit string) bool                { return f.squashed[commit] }
func (f *fake) Ignored(context.Context, []string) map[string]bool             { return f.ignored }

func (f *fake) Tracked(_ context.Context, paths []string) map[string]bool {
	tracked := map[string]bool{}
	for _, path := range paths {
		tracked[path] = f.head[path] != ""
	}
	return tracked
}

// disk also has the files whose paths begin with "../".
func (f *fake) disk() disk { return f }

func (f *fake) name(path string) string {
	name, _ := filepath.Rel(f.dir(), path)
	return filepath.ToSlash(name)
}

func (f *fake) exists(path string) bool { return f.has(f.name(path)) }

func (f *fake) open(path string) (diskFile, fs.FileInfo) {
	file, exists := f.files[f.name(path)]
	if !exists {
		return nil, nil
	}
	opened, _ := fstest.MapFS{"file": {Data: []byte(file.content), ModTime: file.mtime}}.Open("file")
	info, _ := opened.Stat()
	return opened.(diskFile), info
}
