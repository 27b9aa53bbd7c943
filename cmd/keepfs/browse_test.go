//go:build linux

package main

import (
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/keepfs/keepfs/journal"
)

const browseProject = "keepfs -C kenku browse"

func TestBrowseRestoresAnEventAndUndoesThat(t *testing.T) {
	w := newWorld(t).furnish()
	w.mount()
	before := w.snapshot()
	w.sh("git clean -qfdx")
	after := w.snapshot()
	b := w.browse(browseProject).await("git clean -qfdx", "character.json", "TOKEN=1", "? help")
	b.press("Enter").await("Would restore", "restore data/map.bin")
	w.is(after)
	b.press("Enter").await("Restored", "[recovered by")
	w.is(before)
	b.press("C-z").await("Would move 11 newer paths to the archive").press("Enter").await("Moved 11")
	w.is(after)
	b.press("C-c").await("To take this back: keepfs -C")
}

func TestBrowseFindsAFileAndRestoresOnlyIt(t *testing.T) {
	w := newWorld(t).furnish()
	w.mount()
	w.sh("git clean -qfdx")
	w.sh("rm build.sh")
	w.unmount()
	b := w.browse(browseProject).await("rm build.sh", "not protected")
	b.press("CHARAC").await("1 matching file", "hero", "!rm build.sh")
	b.press("Enter").await("Would restore 1 file").press("Enter").await("Restored 1 file")
	if w.read("data/character.json") != "hero\n" || w.exists("data/map.bin") {
		t.Error("not just the file that was shown came back")
	}
	b.press("zzz").await("No changed file's path").press("Escape").await("rm build.sh")
	b.press("git clean").await("1 of 1", "notes.txt", "!marked")
}

func TestBrowseRestoresMarksAcrossEvents(t *testing.T) {
	w := newWorld(t).furnish()
	w.mount()
	w.sh("rm -r data")
	w.sh("git reset -q --hard")
	b := w.browse(browseProject).await("replaced", "-an evening of work")
	b.press("C-d").await("today's file differs")
	b.press("Tab", "Space", "BTab", "Down").await("map.bin")
	b.press("Tab", "Home", "Space", "Down", "Down", "Space").await("2 marked", "A binary file")
	b.press("Enter").await("Would restore 3 files").press("Enter").await("Restored 3 files")
	if w.read("src/main.js") != "main\nan evening of work\n" || !w.exists("data/saves/day 1") || w.exists("data/map.bin") {
		t.Error("not just what was marked came back")
	}
}

func TestBrowseSparesLaterWork(t *testing.T) {
	w := newWorld(t).furnish()
	w.mount()
	w.sh("echo oops > notes.txt")
	b := w.browse(browseProject).await("+oops")
	b.press("Enter").await("Would restore 1 file", "enter do it")
	w.sh("echo later > notes.txt")
	b.press("Enter").await("changed meanwhile", "notes.txt: it has been changed since")
	b.press("Enter").await("press f")
	w.says(w.read("notes.txt"), "later")
	b.press("f").await("Restored 1 file")
	w.says(w.read("notes.txt"), "idea")
	w.says(w.keepfs("show", "notes.txt").stdout, "later")
}

func TestBrowsePinsAndLetsGoOfTheProject(t *testing.T) {
	w := newWorld(t).furnish()
	w.mount()
	w.sh("rm notes.txt")
	b := w.browse(browseProject).await("idea").press("C-p").await("[pinned]")
	w.says(w.keepfs("log").stdout, "pinned")
	w.unmount()
	b.press("C-p").await("not protected", "![pinned]").press("Enter").await("Would restore")
	w.mount()
	b.press("Enter").await("Restored 1 file", "!not protected")
}

func TestBrowseEscapesAndFollowsTheTerminal(t *testing.T) {
	w := newWorld(t)
	w.write("a\x1b[2J\nb", "\x1b]0;title\a\xff\n")
	w.mount()
	w.sh("rm a*")
	colour := regexp.MustCompile(`\x1b\[(\d+;)*[349][0-8][;m]`)
	b := w.browse(browseProject).await(`a\x1b[2J\nb`, `\x1b]0;title\x07\xff`)
	if screen := b.tmux("capture-pane", "-pe"); !colour.MatchString(screen) {
		t.Errorf("no colour: %q", screen)
	}
	b.press("Escape").await("!Events").press("NO_COLOR=yes "+browseProject, "Enter").await("Kept version")
	if screen := b.tmux("capture-pane", "-pe"); colour.MatchString(screen) {
		t.Errorf("colour despite NO_COLOR: %q", screen)
	}
	b.tmux("resize-window", "-x", "20", "-y", "5")
	b.await("Make this window")
	b.tmux("resize-window", "-x", "150", "-y", "40")
	b.await("Kept version", "? help").press("?").await("pin or unpin")
}

func TestBrowseNeedsATerminalAndAProject(t *testing.T) {
	w := newWorld(t)
	w.says(w.expect(2, "keepfs", "browse").stderr, "needs a terminal", "keepfs log")
	w.browse(browseProject+"; echo status $?").await("in no project", "status 1")
}

// recordLinks fills the project's archive with one event that deleted n symlinks, which need no kept files.
func (w *world) recordLinks(n int) {
	archive, err := journal.Open(w.project, journal.Options{Create: true})
	w.must(err)
	event, err := archive.BeginEvent(journal.Event{Time: time.Now(), Command: "rm -rf tree"})
	w.must(err)
	for i := range n {
		w.must(archive.Record(nil, &journal.Entry{
			Event: event, Time: time.Now(), Op: journal.Unlink, Path: fmt.Sprintf("tree/%03d/link%d", i/1000, i),
			Meta: journal.Meta{Mode: 0o120777, Target: "target", Links: 1},
		}))
	}
	w.must(archive.Flush(), archive.Close())
}

func TestBrowseReadsALargeEventInPages(t *testing.T) {
	w := newWorld(t)
	w.recordLinks(5000)
	w.browse(browseProject).await("─ 5,000 files").press("link4999").await("1 matching file", "A link to target")
}

func TestBrowseLoadsOlderEventsOnScrolling(t *testing.T) {
	w := newWorld(t)
	w.sh("touch file{1..230}")
	w.mount()
	w.sh("set -m; for i in {1..230}; do rm file$i; done")
	b := w.browse(browseProject).await("1 of 200+")
	b.press("End").await("200 of 230").press("End").await("230 of 230", "rm file1 ")
}

func BenchmarkBrowseAMillionEntries(b *testing.B) {
	w := newWorld(b)
	w.recordLinks(1_000_000)
	w.mount()
	terminal := w.browse("").await("$")
	measure := func(unit string, keys []string, words ...string) {
		start := time.Now()
		terminal.press(keys...).await(words...)
		b.ReportMetric(float64(time.Since(start).Milliseconds()), unit)
	}
	measure("ms-to-open", []string{browseProject, "Enter"}, "deleted 1,000,000 files", "tree/")
	measure("ms-to-whole-tree", nil, "─ 1,000,000 files")
	measure("ms-to-find", []string{"link999999"}, "1 matching file")
}
