package checkpoint

import (
	"os"
	"testing"
)

func holding(paths ...string) Options { return Options{Only: &Selection{Add: paths, Hold: paths}} }

func TestASelectionCopiesOnlyWhatItHolds(t *testing.T) {
	p := newProject(t, "home/chosen", "home/secret", "home/folder/inner")
	if result := p.take(holding("home/chosen")); result.Files != 1 {
		t.Errorf("%d files are copied", result.Files)
	}
	p.recordsWith(holding("home/chosen", "home/folder")) // what comes into sight is not new
	p.must(os.RemoveAll(p.path("home")))
	p.recordsWith(holding(), "unlink home/chosen kept,work home/chosen", "unlink home/folder/inner kept,work home/folder/inner",
		"rmdir home/folder work", "rmdir home")
}

func TestASelectionComparesWhatItLetsGo(t *testing.T) {
	p := newProject(t, "a/changed", "a/same")
	p.take(holding("a"))
	p.write("a/changed", "other")
	p.recordsWith(holding("a/same"), "write a/changed kept,work a/changed")
	p.write("a/changed", "unseen")
	p.recordsWith(holding("a/same"))
	if result := p.take(holding()); result.Files != 0 {
		t.Errorf("%d copies stay", result.Files)
	}
}

func TestASelectionRecordsANewFileWithoutACopy(t *testing.T) {
	p := newProject(t, "keys/old")
	p.take(holding())
	p.write("keys/new", "secret")
	if result := p.take(Options{Only: &Selection{New: []string{"keys/new"}}}); len(result.Events) != 1 || result.Files != 0 {
		t.Errorf("there are %d events, and %d copies", len(result.Events), result.Files)
	}
}

func TestARenewalLeavesNoVersion(t *testing.T) {
	p, options := newProject(t, "emptied", "renewed"), holding("emptied", "renewed")
	options.Only.Renewed = func(string) bool { return true }
	p.take(options)
	p.write("emptied", "")
	p.write("renewed", "another token")
	p.recordsWith(options, "write emptied kept,work emptied")
}
