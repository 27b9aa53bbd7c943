//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/keepfs/keepfs/journal"
)

// overwrites unmounts, and returns the content of each version that was overwritten or deleted,
// oldest first, and the entries. One that was not kept reads "skipped".
func (w *world) overwrites() (contents []string, entries []journal.Entry) {
	w.Helper()
	w.unmount()
	var archive *journal.Archive
	var err error
	w.await("a prune in the background to let go of the archive", func() bool {
		archive, err = journal.Open(w.project, journal.Options{Outside: w.dataArchive()})
		return !errors.Is(err, journal.ErrBusy)
	})
	w.must(err)
	defer func() { w.must(archive.Close()) }()
	entries, err = archive.Entries(journal.Query{})
	w.must(err)
	entries = slices.DeleteFunc(entries, func(e journal.Entry) bool { return !e.Destroys() })
	for _, e := range entries {
		content := []byte("skipped")
		if e.Has(journal.Kept) {
			content, err = archive.ReadAt(journal.Source{Entry: e.ID, Size: e.Size}, 0, 16)
			w.must(err)
		}
		contents = append(contents, strings.TrimRight(string(content), "\n\x00"))
	}
	return contents, entries
}

func TestEverySaveIsAVersion(t *testing.T) {
	t.Parallel()
	for script, want := range map[string]string{
		"echo 1 > file; echo 2 > file; : > file":                      "old 1 2",
		"echo one 1<> file; echo two 1<> file; rm file":               "old one two",
		"echo 1 > new; echo 2 > new; echo 3 1<> new; : > new":         "1 2 3",
		"for i in 1 2; do echo $i > tmp; mv tmp file; done":           "old 1",
		"printf 1 > new; printf 2 >> new; printf 3 1<> new":           "12",
		"echo scan > ../scan; mv ../scan .; echo oops > scan":         "scan",
		"exec 3>> file; for i in 1 2; do : > file; echo $i >&3; done": "old 1",
	} {
		t.Run(script, func(t *testing.T) {
			w := mountedWith(t, "echo old > file")
			w.sh(script)
			if got, _ := w.overwrites(); strings.Join(got, " ") != want {
				t.Errorf("kept %q, not %q", got, want)
			}
		})
	}
}

func TestSavesThroughOneOpenFile(t *testing.T) {
	w := mountedWith(t, "echo a long old text > file")
	file := w.open("file", os.O_RDWR)
	write := func(text string) {
		_, err := file.WriteAt([]byte(text), 0)
		w.must(err)
	}
	write("one")
	w.must(file.Truncate(3)) // the rest of the old text, not a save of its own
	time.Sleep(1100 * time.Millisecond)
	write("two")
	w.must(file.Truncate(0))
	w.write("file", "six") // through another
	w.must(file.Truncate(0), file.Close())
	if got, _ := w.overwrites(); !slices.Equal(got, []string{"a long old text", "one", "two", "six"}) {
		t.Errorf("kept %q", got)
	}
}

func TestPauselessSavesAreRationedButNeverATruncationOrANewcomer(t *testing.T) {
	w := mountedWith(t, "echo 100 > file")
	w.sh(`for i in {101..200}; do echo $i 1<> file; done; setsid -w sh -c 'echo new 1<> file'
		for i in {201..300}; do echo $i 1<> file; done; echo cut > file; sleep 1.1; echo end 1<> file`)
	got, _ := w.overwrites()
	for _, want := range []string{"100", "skipped", "200", "300", "cut"} {
		if !slices.Contains(got, want) || len(got) > 100 {
			t.Errorf("%q is not among the few in %q", want, got)
		}
	}
}

func TestSettingRoomAsideHidesNoSave(t *testing.T) {
	w := mountedWith(t, "true")
	file := w.open("new", os.O_RDWR|os.O_CREATE)
	for _, text := range []string{"one", "two"} {
		time.Sleep(1100 * time.Millisecond)
		w.must(unix.Fallocate(int(file.Fd()), 0, 0, 3))
		_, err := file.WriteAt([]byte(text), 0)
		w.must(err)
	}
	w.must(file.Close())
	if got, _ := w.overwrites(); !slices.Contains(got, "one") {
		t.Errorf("kept %q", got)
	}
}

func TestARewindAmongPauselessWritesSaysThatItIsInexact(t *testing.T) {
	w := mountedWith(t, "echo old > file")
	file := w.open("file", os.O_RDWR)
	var began []time.Time
	// write reports whether the daemon may have seen a pause before it.
	write := func() (paused bool) {
		began = append(began, time.Now())
		_, err := file.WriteAt(fmt.Appendf(nil, "%3d", len(began)), 0)
		w.must(err)
		return len(began) == 1 || time.Since(began[len(began)-2]) >= time.Second
	}
	// Only an instant more than a second into a save is in doubt, and a pause begins a new save.
	for steady := 0; steady < 13; steady++ {
		if write() {
			steady = 0
		}
		time.Sleep(100 * time.Millisecond)
	}
	at, then := instant(), fmt.Sprintf("%3d\n", len(began))
	write()
	write()
	w.must(file.Close())
	// On a slow machine the writes may have paused just then, and the version of that instant is there.
	rewind := w.run("keepfs", "restore", "--at", at, "file")
	if got := w.read("file"); got != then && rewind.status != 3 {
		t.Errorf("it gives %q with status %d:\n%s", got, rewind.status, rewind.output())
	}
}

func TestAPromptEndsASaveAndRenewsTheRation(t *testing.T) {
	w := mountedWith(t, "echo old > rationed; echo old > held")
	agent, held := w.puppet("session"), w.open("held", os.O_RDWR)
	save := func(text string) {
		rationed := w.open("rationed", os.O_RDWR)
		_, err := rationed.WriteAt([]byte("r"+text), 0)
		_, heldErr := held.WriteAt([]byte("h"+text), 0)
		w.must(err, heldErr, rationed.Close())
	}
	for i := 10; i <= 50; i++ {
		save(fmt.Sprint(i))
	}
	agent.prompt("go on")
	save("51")
	w.must(held.Close())
	agent.do("cd /")
	if got, _ := w.overwrites(); !slices.Contains(got, "r50") || !slices.Contains(got, "h50") {
		t.Errorf("kept %q", got)
	}
}

func TestADaemonOfAnotherNameIsNotBeneathItsOwnMount(t *testing.T) {
	w := parallelWorld(t)
	w.sh(`echo idea > notes; cp "$(command -v keepfs)" ../renamed; cd ..; ./renamed mount "$OLDPWD"`)
	w.sh("rm notes; keepfs undelete")
	if said := w.keepfs("status").output() + w.keepfs("mount").output(); strings.Contains(said, "renamed") {
		t.Errorf("it says:\n%s", said)
	}
}

func TestAFileFromElsewhereIsNeverADraftOrNoise(t *testing.T) {
	w := mountedWith(t, "touch file")
	w.sh("echo scan > ../scan; touch -d 2020-01-01 ../scan; cp -p ../scan notes~; cp -p ../scan scan; echo more >> scan; : > scan; echo 1 > own; : > own")
	w.sh("echo swap > file~")
	w.sh("rm notes~ file~")
	_, entries := w.overwrites()
	got := map[string]bool{}
	for _, e := range entries {
		got[e.Path] = e.Has(journal.Fresh | journal.Housekeeping)
	}
	if fmt.Sprint(got) != "map[file~:true notes~:false own:true scan:false]" {
		t.Errorf("taken for drafts or noise: %v", got)
	}
}

func TestGitsHousekeepingIsKnownInABareRepository(t *testing.T) {
	w := mountedWith(t, "git init -q --bare -b main hub; git init -q -b main ../work; git -C ../work commit -qm one --allow-empty; git -C ../work push -q $PWD/hub main")
	w.sh("git -C hub pack-refs --all")
	_, entries := w.overwrites()
	if len(entries) == 0 || slices.ContainsFunc(entries, func(e journal.Entry) bool { return !e.Has(journal.Fresh | journal.Housekeeping) }) {
		t.Errorf("the entries are %+v", entries)
	}
}

func TestExcludingAFolderSparesAFileOfItsName(t *testing.T) {
	w := parallelWorld(t)
	w.configure(`exclude = ["build/"]`)
	w.sh("mkdir build docs; echo object > build/a; echo script > docs/build")
	w.mount()
	w.sh("rm build/a docs/build")
	if got, _ := w.overwrites(); !slices.Equal(got, []string{"skipped", "script"}) {
		t.Errorf("kept %q", got)
	}
}

func TestAChangeBeneathShowsInAnOpenFile(t *testing.T) {
	for name, hide := range map[string]bool{"with a new mtime": false, "with the old mtime": true} {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t)
			w.sh("echo old > file; touch -d @1000 file")
			beneath := w.open("file", os.O_WRONLY)
			w.mount()
			above := w.open("file", os.O_RDONLY)
			reads := func(want string) bool {
				got := make([]byte, 3)
				_, err := above.ReadAt(got, 0)
				return err == nil && string(got) == want
			}
			w.await("the old text", func() bool { return reads("old") })
			_, err := beneath.WriteString("new")
			w.must(err)
			if hide {
				w.must(unix.Futimes(int(beneath.Fd()), []unix.Timeval{{Sec: 1000}, {Sec: 1000}}))
			}
			w.await("the new text", func() bool { return reads("new") })
		})
	}
}
