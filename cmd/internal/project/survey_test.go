//go:build unix

package project

import (
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/session"
)

// fakeMachine has the files that it lists, each with an id that may be "".
type fakeMachine struct {
	files   map[string]string
	known   []record // the last was opened last
	mounts  []proc.Mount
	working bool
}

func (m fakeMachine) folderID(dir string) string         { return m.files[dir] }
func (m fakeMachine) sameFolder(one, other string) bool  { return one == other }
func (m fakeMachine) isWorkTree(dir string) bool         { return m.exists(dir + "/.git") }
func (m fakeMachine) atWork(record, session.Moment) bool { return m.working }
func (m fakeMachine) leftNoTrace(record) bool            { return false }

func (m fakeMachine) exists(file string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Keys(m.files)), func(other string) bool { return proc.Within(other, file) })
}

func (m fakeMachine) names(dir string) (names []string) {
	for file := range m.files {
		if path.Dir(file) == dir {
			names = append(names, path.Base(file))
		}
	}
	return names
}

func (m fakeMachine) archiveIn(dir string) string {
	if !m.exists(dir + "/_archive") {
		return ""
	}
	return dir + "/_archive"
}

func (m fakeMachine) record(name string) (record, bool) {
	if i := slices.IndexFunc(m.known, func(r record) bool { return r.name == name }); i >= 0 {
		return m.known[i], true
	}
	return record{}, false
}

func (m fakeMachine) lastOpened(r record) time.Time {
	return time.Unix(int64(slices.Index(m.known, r)), 0)
}

func (m fakeMachine) survey() *survey {
	mounts := append([]proc.Mount{{Dir: "/", Type: "ext4", Device: "8:1"}}, m.mounts...)
	return &survey{machine: m, home: "/home/dev", mounts: mounts, records: func() []record { return m.known }}
}

func keepfsAt(dir string) proc.Mount { return proc.Mount{Dir: dir, Root: "/", Type: "fuse.keepfs"} }

func TestWhichProjectAFolderIsIn(t *testing.T) {
	s := fakeMachine{
		files: map[string]string{
			"/home/dev/.git": "", "/home/dev/.keepfs.toml": "", "/home/dev/thesis/draft": "",
			"/home/dev/code": "1 1", "/home/dev/code/app/.git": "", "/home/dev/code/old/_archive": "", "/home/dev/code/scripts": "",
			"/srv/site/.keepfs.toml": "", "/srv/repo/.git": "", "/srv/repo/part/.keepfs.toml": "", "/srv/mounted/inner/.git": "",
		},
		known:  []record{{name: "code", dir: "/home/dev/code", id: "1 1", archived: true}, {name: "gone", dir: "/srv/gone", archived: true}},
		mounts: []proc.Mount{keepfsAt("/srv/mounted")},
	}.survey()
	for _, test := range []struct{ path, project, history string }{
		{"/home/dev", "", ""},
		{"/home/dev/thesis/draft", "", ""},
		{"/home/dev/code/scripts", "/home/dev/code", "/home/dev/code"},
		{"/home/dev/code/app/src", "/home/dev/code/app", "/home/dev/code"},
		{"/home/dev/code/old/src", "/home/dev/code/old", "/home/dev/code/old"},
		{"/srv/site/pages", "/srv/site", ""},
		{"/srv/repo/part", "/srv/repo", ""},
		{"/srv/mounted/inner", "/srv/mounted", "/srv/mounted"},
		{"/srv/gone/src", "/srv/gone", "/srv/gone"},
	} {
		if dir, found := s.projectOf(test.path); found != (test.project != "") || found && dir != test.project {
			t.Errorf("%s is in %q, %v", test.path, dir, found)
		}
		if dir, _ := s.withHistory(test.path); dir != test.history {
			t.Errorf("the history of %s is that of %q", test.path, dir)
		}
	}
}

func TestAProjectIsItsFoldersIdentity(t *testing.T) {
	type files = map[string]string
	app := record{name: "app-1", dir: "/w/app", id: "1 100", disk: "/", archived: true}
	restored, noID := app, app
	restored.dataID, noID.id = "9 900", ""
	newer := record{name: "app-2", dir: "/w/app", id: "2 200", disk: "/", archived: true}
	for name, test := range map[string]struct {
		machine fakeMachine
		atPath  string // the record that /w/app has
		now     string // where app is reached
	}{
		"in its place":             {fakeMachine{files: files{"/w/app": "1 100"}}, "app-1", "/w/app"},
		"gone":                     {fakeMachine{}, "app-1", "/w/app"},
		"renamed and replaced":     {fakeMachine{files: files{"/w/a": "1 100", "/w/app": "2 200"}}, "", "/w/a"},
		"renamed during a call":    {fakeMachine{files: files{"/w/a": "1 100", "/w/app": "2 200"}, working: true}, "", "/w/a"},
		"replaced":                 {fakeMachine{files: files{"/w/app": "2 200"}}, "", "/w/app-1"},
		"replaced, with its inode": {fakeMachine{files: files{"/w/app": "1 200"}}, "", "/w/app-1"},
		"replaced during a call":   {fakeMachine{files: files{"/w/app": "2 200"}, working: true}, "app-1", "/w/app"},
		"renumbered by its disk":   {fakeMachine{files: files{"/w/app": "2 100"}}, "app-1", "/w/app"},
		"copied up in a container": {fakeMachine{files: files{"/w/app": "1 200"}, mounts: []proc.Mount{{Dir: "/", Type: "overlay"}}}, "app-1", "/w/app"},
		"on a new machine":         {fakeMachine{files: files{"/w/app": "2 200"}, known: []record{restored}}, "app-1", "/w/app"},
		"on a disk without ids":    {fakeMachine{files: files{"/w/app": ""}, known: []record{noID}}, "app-1", "/w/app"},
		"its successor is gone":    {fakeMachine{known: []record{app, newer}}, "app-2", "/w/app-1"},
		"its successor is mounted": {fakeMachine{files: files{"/w/app": "1 100"}, known: []record{app, newer}, mounts: []proc.Mount{keepfsAt("/w/app")}}, "app-2", "/w/app-1"},
	} {
		if test.machine.known == nil {
			test.machine.known = []record{app}
		}
		s := test.machine.survey()
		if r, found := s.recordOf("/w/app"); found != (test.atPath != "") || found && r.name != test.atPath {
			t.Errorf("%s: the path has %+v, %v", name, r, found)
		}
		if now := s.whereNow(test.machine.known[0]); now != test.now {
			t.Errorf("%s: it is at %s", name, now)
		}
		if r, _ := s.recordOf(test.now); r.name != "app-1" {
			t.Errorf("%s: %s leads to %+v", name, test.now, r)
		}
		if named := s.replaced("/w/app"); (len(named) > 0) != (test.now == "/w/app-1") {
			t.Errorf("%s: lost names %q", name, named)
		}
	}
}

func TestASnapshotOfAProjectIsAnother(t *testing.T) {
	s := fakeMachine{files: map[string]string{"/w/app": "1 1", "/snapshot/app": "1 1"}, known: []record{{name: "app-1", dir: "/w/app", id: "1 1"}}}.survey()
	for _, dir := range []string{"/snapshot/app", "/w/app-1"} {
		if r, found := s.recordOf(dir); found {
			t.Errorf("%s has %+v", dir, r)
		}
	}
}

func TestAProjectIsAwayOnlyWithItsDisk(t *testing.T) {
	for name, test := range map[string]struct {
		dir     string
		machine fakeMachine
		away    bool
	}{
		"unplugged":               {"/usb/app", fakeMachine{files: map[string]string{"/usb": ""}}, true},
		"waiting to automount":    {"/usb/app", fakeMachine{mounts: []proc.Mount{{Dir: "/usb", Type: "autofs"}}}, true},
		"the whole disk":          {"/usb", fakeMachine{files: map[string]string{"/usb": ""}}, true},
		"deleted from the disk":   {"/usb/app", fakeMachine{mounts: []proc.Mount{{Dir: "/usb", Type: "vfat"}}}, false},
		"seen from outside a box": {"/usb", fakeMachine{files: map[string]string{"/usb/notes": ""}}, false},
	} {
		if away := test.machine.survey().isAway(record{dir: test.dir, disk: "/usb"}); away != test.away {
			t.Errorf("%s: away is %v", name, away)
		}
	}
}

func TestAnotherDiskInItsPlaceDoesNotDeleteAProject(t *testing.T) {
	usb := fakeMachine{files: map[string]string{"/usb": "2 100", "/usb/app": "9 900"}, mounts: []proc.Mount{{Dir: "/usb", Type: "ext4"}}}
	app := usb.survey().seenAt(record{}, "/usb/app")
	for top, away := range map[string]bool{"2 100": false, "2 200": true, "": true} {
		usb.files = map[string]string{"/usb": top}
		if usb.survey().isAway(app) != away {
			t.Errorf("with the top folder %q, away is not %v", top, away)
		}
	}
}

func TestAnEncryptedProjectsArchiveStaysOnItsVolume(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", "/home/dev/data")
	s := fakeMachine{mounts: []proc.Mount{
		{Dir: "/home/dev", Type: "ecryptfs", Device: "0:1"}, {Dir: "/vault", Type: "fuse.gocryptfs", Device: "0:2"},
		keepfsAt("/vault/app"), {Dir: "/usb", Type: "vfat", Device: "0:3"},
	}}.survey()
	for dir, want := range map[string]bool{"/vault/app": true, "/home/dev/app": false, "/usb/app": false} {
		if s.wouldLeak(dir) != want {
			t.Errorf("%s: want %v", dir, want)
		}
	}
}

func TestRecordsOfEveryReleaseAreRead(t *testing.T) {
	odd := record{dir: "/a\nb", id: "1 2.3", disk: "/m\t\n", git: "/g", dataID: "4 5", diskID: "6"}
	for content, want := range map[string]record{odd.String(): odd, "1 2.3\n/app\n": {dir: "/app", id: "1 2.3"}} {
		if got, ok := parseRecord(content); !ok || got != want {
			t.Errorf("%q is read as %+v", content, got)
		}
	}
	if _, ok := parseRecord(strings.Repeat("\x00", 20)); ok {
		t.Error("a damaged record was read")
	}
}

func TestAnOldPathLeadsToARenamedProject(t *testing.T) {
	app := record{name: "app-1", dir: "/w/code/app", id: "1 1", disk: "/", archived: true}
	for _, now := range []string{"/w/code/client", "/w/work/app"} {
		s := fakeMachine{files: map[string]string{path.Dir(now): "", now: app.id}, known: []record{app}}.survey()
		if dir, _ := s.withHistory(app.dir); dir != now {
			t.Errorf("it is at %s, but is looked for at %q", now, dir)
		}
	}
}

func TestANewRepositoryGetsNoHistoryFromTheProjectAroundIt(t *testing.T) {
	s := fakeMachine{
		files: map[string]string{"/code": "1 1", "/code/app": "3 3", "/code/app/.git": ""},
		known: []record{{name: "code", dir: "/code", id: "1 1", archived: true}, {name: "app-1", dir: "/code/app", id: "2 2", archived: true}},
	}.survey()
	if dir, found := s.withHistory("/code/app"); found {
		t.Errorf("it has the history of %s", dir)
	}
}
