package restore

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/keepfs/keepfs/journal"
)

// bench is a project with an archive outside it, on whatever system runs the tests.
type bench struct {
	*testing.T
	*Project
	archive *journal.Archive
	folder  string
}

func newBench(t *testing.T) *bench {
	top := t.TempDir()
	b := &bench{T: t, folder: filepath.Join(top, "project")}
	b.must(os.Mkdir(b.folder, 0o755))
	archive, err := journal.Open(b.folder, journal.Options{Create: true, Outside: filepath.Join(top, "archive")})
	b.must(err)
	b.archive, b.Project = archive, Bare(archive)
	t.Cleanup(func() {
		b.must(archive.Close())
		for _, name := range []string{"", "kept", "scratch"} {
			_ = os.Chmod(filepath.Join(top, "archive", name), 0o700) // an empty archive is gone
		}
	})
	return b
}

func (b *bench) must(errs ...error) {
	b.Helper()
	if err := errors.Join(errs...); err != nil {
		b.Fatal(err)
	}
}

func (b *bench) at(path string, use func(journal.Location) error) {
	b.Helper()
	at, err := journal.Locate(b.Root, path)
	b.must(err)
	defer at.Close()
	b.must(use(at))
}

// make makes a folder if content is "", and else a file.
func (b *bench) make(path, content string, perm uint32) {
	b.Helper()
	meta := journal.Meta{Mode: 0o100000 | perm, Mtime: time.Unix(1e9, 100), UID: uint32(os.Getuid()), GID: uint32(os.Getgid())}
	if content == "" {
		meta.Mode = impliedFolder
	}
	b.at(path, func(at journal.Location) error {
		err := at.Make(&meta, func(file *os.File) error {
			_, err := file.WriteString(content)
			return err
		})
		return errors.Join(err, at.SetMeta(&meta))
	})
}

// change records what edit does as one event, and returns an instant before it.
func (b *bench) change(edit func(Editor) error) time.Time {
	b.Helper()
	before := time.Now()
	time.Sleep(20 * time.Millisecond) // Windows's clock is coarse
	editor, _, err := b.Begin("change", nil, func(int) {})
	b.must(err)
	b.must(edit(editor), editor.Finish(journal.Recovered{}))
	return before
}

func (b *bench) create(editor Editor, path, content string) error {
	b.make(path, content, 0o644)
	info, err := journal.InfoAt(b.Root, path)
	return errors.Join(err, b.archive.Record(nil, &journal.Entry{Event: editor.Event(), Op: journal.Create, Path: path, Meta: info.Meta}))
}

func (b *bench) rewind(to time.Time) []Problem {
	b.Helper()
	goal, err := b.At(to, journal.Scope{}, true)
	b.must(err)
	plan, err := goal.Plan()
	b.must(err)
	result, err := plan.Apply("rewind", func(int, int) {})
	b.must(err)
	return result.Problems
}

type fileState struct {
	content string
	mode    uint32
	mtime   int64
}

func (b *bench) state() map[string]fileState {
	state, today := map[string]fileState{}, newTree(newDisk(b.Project))
	today.walk(journal.Scope{}, func(path string, n *node) bool {
		state[path] = fileState{mode: n.Mode}
		if n.IsRegular() {
			content, err := b.ReadAt(n.source, 0, int(n.Size))
			b.must(err)
			state[path] = fileState{string(content), n.Mode, n.Mtime.UnixNano()}
		}
		return true
	})
	return state
}

// comesBack checks that a rewind takes back what edit does.
func (b *bench) comesBack(edit func(Editor) error) {
	b.Helper()
	want := b.state()
	before := b.change(edit)
	if len(want) == 0 || maps.Equal(b.state(), want) {
		b.Fatalf("nothing changed in %v", want)
	}
	if problems, got := b.rewind(before), b.state(); len(problems) > 0 || !maps.Equal(got, want) {
		b.Errorf("the project is %v, not %v: %+v", got, want, problems)
	}
}

func TestAFolderThatWasOnlyInTheCloudIsNotSaidToBeBack(t *testing.T) {
	b := newBench(t)
	before := b.change(func(editor Editor) error {
		return b.archive.Record(nil, &journal.Entry{
			Event: editor.Event(), Op: journal.Rmdir, Flags: journal.Missed, Path: "photos", Meta: journal.Meta{Mode: impliedFolder},
		})
	})
	if problems := b.rewind(before); len(problems) != 1 || !strings.Contains(problems[0].Why, "cloud") {
		t.Errorf("the problems are %+v", problems)
	}
}

func TestAwkwardNamesComeBack(t *testing.T) {
	for _, name := range []string{"nul", "CON.txt", "ends in a dot.", "ends in a space ", "день", "cafe\u0301"} {
		t.Run("", func(t *testing.T) {
			b := newBench(t)
			b.make(name, "bytes", 0o644)
			b.comesBack(func(e Editor) error { return e.Remove(name, false) })
		})
	}
}

func TestALongPathComesBack(t *testing.T) {
	b, path := newBench(t), ""
	for range 12 {
		path = join(path, strings.Repeat("long", 25))
		b.make(path, "", 0)
	}
	b.make(path+"/file", "bytes", 0o644)
	b.comesBack(func(e Editor) error {
		err := e.Remove(path+"/file", false)
		for ; path != ""; path = parentOf(path) {
			err = errors.Join(err, e.Remove(path, true))
		}
		return err
	})
}

func TestAReadOnlyFileIsReplacedAndComesBack(t *testing.T) {
	b := newBench(t)
	b.make("object", "old", 0o444)
	b.comesBack(func(e Editor) error {
		return errors.Join(e.Remove("object", false), b.create(e, "object", "new"), e.Chmod("object", 0o444))
	})
}

func TestAnotherSpellingIsTakenBack(t *testing.T) {
	for name, edit := range map[string]func(*bench, Editor) error{
		"a file replaced": func(b *bench, e Editor) error {
			return errors.Join(e.Remove("Readme", false), b.create(e, "README", "new"))
		},
		"a file renamed": func(_ *bench, e Editor) error {
			return errors.Join(e.Move("Readme", "aside"), e.Move("aside", "readme"))
		},
		"a folder renamed": func(_ *bench, e Editor) error {
			return errors.Join(e.Move("src", "aside"), e.Move("aside", "Src"))
		},
		"a folder replaced": func(b *bench, e Editor) error {
			return errors.Join(e.Remove("src/main", false), e.Remove("src", true), b.create(e, "SRC", ""), b.create(e, "SRC/main", "new"))
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBench(t)
			b.make("Readme", "old", 0o644)
			b.make("src", "", 0)
			b.make("src/main", "code", 0o644)
			b.comesBack(func(e Editor) error { return edit(b, e) })
		})
	}
}

func TestAFileThatIsOpenOnWindowsIsNamedAndLeftWhole(t *testing.T) {
	if runtime.GOOS != "windows" {
		t.Skip("only Windows refuses to replace an open file")
	}
	b := newBench(t)
	b.make("db", "old", 0o644)
	want := b.state()
	before := b.change(func(e Editor) error { return errors.Join(e.Remove("db", false), b.create(e, "db", "new")) })
	file, err := os.Open(filepath.Join(b.folder, "db"))
	b.must(err)
	problems := b.rewind(before)
	b.must(file.Close())
	if len(problems) != 1 || !strings.Contains(problems[0].Why, "has it open") || b.state()["db"].content != "new" {
		t.Errorf("the problems are %+v, and the project is %v", problems, b.state())
	}
	if problems := b.rewind(before); len(problems) > 0 || !maps.Equal(b.state(), want) {
		t.Errorf("once it is closed, the problems are %+v, and the project is %v", problems, b.state())
	}
}

func TestNoPathLeadsOutOfTheProject(t *testing.T) {
	b := newBench(t)
	outside := filepath.Join(b.folder, "..", "outside")
	b.must(os.Mkdir(outside, 0o755), os.WriteFile(filepath.Join(outside, "file"), nil, 0o644))
	_ = os.Symlink(outside, filepath.Join(b.folder, "link")) // where there are none, the other paths remain
	for _, path := range []string{"link/file", "../outside/file", `..\outside\file`, filepath.Join(outside, "file")} {
		if info, err := journal.InfoAt(b.Root, path); err == nil {
			t.Errorf("%s leads to a file of mode %v", path, fs.FileMode(info.Mode))
		}
	}
}
