package losses

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

func numbered(format string, from, to int) string {
	var lines strings.Builder
	for n := from; n <= to; n++ {
		fmt.Fprintf(&lines, format+"\n", n)
	}
	return lines.String()
}

// pack returns a compressed file of the given kind, which holds content.
func pack(t *testing.T, kind, content string) string {
	t.Helper()
	var packed bytes.Buffer
	var file io.Closer
	var inside io.Writer
	var err error
	switch kind {
	case "gz":
		file = gzip.NewWriter(&packed)
	case "xz":
		file, err = xz.NewWriter(&packed)
	case "zst":
		file, err = zstd.NewWriter(&packed)
	case "tar":
		archive := tar.NewWriter(&packed)
		file, err = archive, archive.WriteHeader(&tar.Header{Name: "a", Size: int64(len(content))})
	case "zip":
		archive := zip.NewWriter(&packed)
		file = archive
		inside, err = archive.Create("a")
	}
	if inside == nil {
		inside = file.(io.Writer)
	}
	if err == nil {
		_, err = io.WriteString(inside, content)
	}
	if err != nil || file.Close() != nil {
		t.Fatal(err)
	}
	return packed.String()
}

// whoIsTold says where what f destroyed is heard of, and returns the first version of that.
func whoIsTold(t *testing.T, f *fake) (string, *Version) {
	t.Helper()
	account := f.account(t)
	switch {
	case slices.ContainsFunc(account.Versions, (*Version).alarms):
		return "alarm", account.Versions[0]
	case len(account.Losses()) > 0:
		return "lost", account.Versions[0]
	}
	return "nobody", account.Versions[0]
}

func TestWhatBecameOfAFile(t *testing.T) {
	rows, wide := numbered("row %03d", 1, 300), "a row of a table that is larger than can be compared whole, number %06d"
	large := numbered(wide, 1, 80_000)
	long := numbered("a line that is a good deal longer than the rest %d", 1, 50)
	for name, test := range map[string]struct{ before, after, told, reason string }{
		"over a third of the lines go": {rows, numbered("row %03d", 1, 190), "alarm", "went from 300 lines to 190"},
		"a quarter goes":               {rows, numbered("row %03d", 1, 225), "nobody", "most of it"},
		"many short lines go":          {long + numbered("short %d", 1, 50), long, "alarm", "went from 100 lines to 50"},
		"a column goes":                {numbered("%d,a long label", 1, 50), numbered("%d,", 1, 50), "alarm", "went from"},
		"an empty list is left":        {rows, "[]\n", "alarm", "emptied"},
		"a rewrite":                    {rows, numbered("new %03d", 1, 280), "lost", "mostly replaced"},
		"a rewrite in longer lines":    {rows, numbered("another %05d", 1, 150), "lost", "mostly replaced"},
		"a formatter":                  {numbered("f(x%d='a')", 1, 50), numbered("f(\n  x%d = \"a\",\n);", 1, 50), "nobody", "most of it"},
		"a minifier":                   {numbered("    {\n      \"n\": %d\n    },", 1, 50), strings.ReplaceAll(numbered(`{"n":%d},`, 1, 50), "\n", ""), "nobody", "most of it"},
		"a large file is cut":          {large, large[:len(large)*6/10], "alarm", "went from"},
		"it is wiped past its start":   {large, large[:2<<20] + strings.Repeat("\x00", len(large)-2<<20), "alarm", "over a third"},
		"it is garbled there":          {large, large[:2<<20] + strings.Repeat("x\x01\xfe\n", (len(large)-2<<20)/4), "alarm", "over a third"},
		"it has other rows there":      {large, large[:2<<20] + strings.ToUpper(large[2<<20:]), "lost", "mostly replaced"},
		"it gains rows at its start":   {large, numbered(wide, 90_000, 99_000) + large, "nobody", "most of it"},
	} {
		f := newFake("a", test.before)
		f.agentRuns("sh script").write("a", test.after)
		if told, v := whoIsTold(t, f); told != test.told || !strings.HasPrefix(v.Reason, test.reason) {
			t.Errorf("%s: %s, for %q", name, told, v.Reason)
		}
	}
}

func TestWhoIsToldOfWhat(t *testing.T) {
	const debug = "console.log(1)\n"
	nextTurn := func(f *fake, command string) *fake { f.agentRuns(command).event().Prompt = 2; return f }
	compresses := func(kind, content string) func(*fake) {
		return func(f *fake) { f.agentRuns("pack a").write("a."+kind, pack(t, kind, content)).remove("a") }
	}
	for name, test := range map[string]struct {
		play  func(f *fake)
		told  string
		worth Worth
	}{
		"gzip":                      {compresses("gz", essay), "nobody", Edited},
		"xz":                        {compresses("xz", essay), "nobody", Edited},
		"zstd":                      {compresses("zst", essay), "nobody", Edited},
		"tar":                       {compresses("tar", essay), "nobody", Edited},
		"zip":                       {compresses("zip", essay), "nobody", Edited},
		"an archive of other bytes": {compresses("gz", "one\n"), "alarm", Lost},
		"gunzip": {func(f *fake) {
			f.files["b.gz"] = fakeFile{pack(t, "gz", "plain"), f.now}
			f.agentRuns("gunzip b.gz").write("b", "plain").remove("b.gz")
		}, "nobody", Edited},
		"moved out": {func(f *fake) {
			f.files["../my shelf/a"] = f.files["a"]
			f.agentRuns("mv a '../my shelf/'").remove("a")
		}, "nobody", Edited},
		"moved out from a folder": {func(f *fake) {
			f.files["../b"] = f.files["a"]
			f.agentRuns("cd data && mv ../a ../../b").remove("a")
		}, "nobody", Edited},
		"moved to a temp folder": {func(f *fake) {
			parked := filepath.Join(os.TempDir(), "a")
			f.files[f.name(parked)] = f.files["a"]
			f.agentRuns("mv a '" + parked + "'").remove("a")
		}, "lost", Lost},
		"a tracked file is reworked": {func(f *fake) {
			f.commit("a").agentRuns("Edit a").write("a", debug+essay).agentRuns("Write a").write("a", debug).event().FileTool = true
		}, "nobody", Spare},
		"an untracked one is": {func(f *fake) {
			f.agentRuns("Edit a").write("a", debug+essay).agentRuns("Write a").write("a", debug).event().FileTool = true
		}, "alarm", Edited},
		"moved out, and gone from there": {func(f *fake) { f.agentRuns("mv a ../shelf/").remove("a") }, "alarm", Lost},
		"removed and made anew":          {func(f *fake) { f.agentRuns("sh train").remove("a").write("a", strings.ToUpper(essay)) }, "lost", Lost},
		"cut, and filled with other lines": {func(f *fake) {
			f.agentRuns("sh cut").write("a", "one\ntwo\nthree\n").agentRuns("sh add").write("a", "one\ntwo\nthree\nseven\neight\n")
		}, "alarm", Lost},
		"rewritten, and then emptied": {func(f *fake) {
			f.agentRuns("Write a").write("a", strings.ToUpper(essay)).agentRuns(": > a").write("a", "")
		}, "alarm", Lost},

		"a debug line, by name": {func(f *fake) {
			f.commit("a").agentRuns("echo").append(debug).agentRuns("git checkout a").write("a", essay)
		}, "nobody", Draft},
		"one that a tool wrote": {func(f *fake) {
			f.commit("a").agentRuns("Edit a").write("a", debug+essay).agentRuns("git restore a").write("a", essay)
		}, "nobody", Spare},
		"not by name": {func(f *fake) {
			f.commit("a").agentRuns("echo").append(debug).agentRuns("git reset --hard").write("a", essay)
		}, "alarm", Lost},
		"with the user's line": {func(f *fake) {
			f.commit("a").run("vi a").append("mine\n").agentRuns("echo").append(debug).agentRuns("git checkout a").write("a", essay)
		}, "alarm", Lost},
		"with a feature": {func(f *fake) {
			f.commit("a").agentRuns("Edit a").append(numbered("%d", 1, 9)).agentRuns("echo").append(debug).agentRuns("git checkout a").write("a", essay)
		}, "alarm", Lost},
		"a line of the last turn": {func(f *fake) {
			nextTurn(f.commit("a").agentRuns("echo").append(debug), "git checkout a").write("a", essay)
		}, "alarm", Lost},
		"a file of the last turn": {func(f *fake) { nextTurn(f.agentRuns("Write b").write("b", "post"), "rm b").remove("b") }, "alarm", Lost},

		"an emptied log": {func(f *fake) { f.agentRuns(": > dev.log").write("dev.log", "") }, "nobody", Noise},
		"a deleted log":  {func(f *fake) { f.agentRuns("rm dev.log").remove("dev.log") }, "lost", Lost},
		"a log among data": {func(f *fake) {
			f.agentRuns(": > data/experiment.log").write("data/experiment.log", "").ignored["data/"] = true
		}, "alarm", Lost},
		"one that git ignores by its ending": {func(f *fake) {
			f.agentRuns(": > data/experiment.log").write("data/experiment.log", "").ignored["data/experiment.log"] = true
		}, "alarm", Lost},
		"a squashed branch": {func(f *fake) { f.run("git branch -D fix").dropsRef("refs/heads/fix", "c1", "").squashed["c1"] = true }, "nobody", Spare},
	} {
		f := newFake("a", essay, "dev.log", essay, "data/experiment.log", "loss 0.1\n", ".git/packed-refs", "all")
		test.play(f)
		if told, v := whoIsTold(t, f); told != test.told || v.Worth != test.worth {
			t.Errorf("%s: %s, as %s (%s)", name, told, v.Worth, v.Reason)
		}
	}
}

func TestWhichFilesAreMereLogs(t *testing.T) {
	for _, test := range []struct {
		name, ignoredAs string
		want            bool
	}{
		{"server/dev.log", "server/dev.log", true}, {"storage/logs/app.log", "", true}, {"build-logs/a.log", "build-logs", true},
		{"results/seed1.log", "results/seed1.log", false}, {"db/000003.log", "", false}, {"ecology/survey.log", "ecology", false},
	} {
		if got := isLog(test.name, test.ignoredAs); got != test.want {
			t.Errorf("%+v: got %v", test, got)
		}
	}
}

func TestOnlyAllOfALargeFileLivesOnElsewhere(t *testing.T) {
	large := numbered("a row of a table that is larger than its beginning by far, number %06d", 1, 80_000)
	whole, start := pack(t, "gz", large), large[:len(large)-1000]
	otherEnd := start + strings.Repeat("\x00", 1000)
	for name, test := range map[string]struct{ gone, content, left, leftContent, told string }{
		"all of it":              {"a", large, "a.gz", whole, "nobody"},
		"its start":              {"a", large, "a.gz", pack(t, "gz", start), "alarm"},
		"gzip was cut off":       {"a", large, "a.gz", whole[:len(whole)-1000], "alarm"},
		"tar was cut off":        {"a", large, "a.tar", pack(t, "tar", large)[:len(start)], "alarm"},
		"unpacked whole":         {"a.gz", whole, "a", large, "nobody"},
		"its start, unpacked":    {"a.gz", whole, "a", start, "alarm"},
		"another end":            {"a", large, "a.gz", pack(t, "gz", otherEnd), "alarm"},
		"another end, unpacked":  {"a.gz", whole, "a", otherEnd, "alarm"},
		"moved out":              {"a", large, "../a", large, "nobody"},
		"another end, moved out": {"a", large, "../a", otherEnd, "alarm"},
	} {
		f := newFake(test.gone, test.content)
		if f.agentRuns("sh pack; mv a .."); filepath.IsLocal(test.left) {
			f.write(test.left, test.leftContent)
		} else {
			f.files[test.left] = fakeFile{test.leftContent, f.now}
		}
		if told, v := whoIsTold(t, f.remove(test.gone)); told != test.told {
			t.Errorf("%s: %s, for %q", name, told, v.Reason)
		}
	}
}

func TestAVersionThatWasReplacedAmongManyEditsIsLost(t *testing.T) {
	f := newFake("a", numbered("row %03d", 1, 100))
	for n := range 12 {
		content := numbered("row %03d", n+2, n+101)
		if n == 5 {
			content = numbered("own %03d", 1, 100)
		}
		f.run("editor").write("a", content)
	}
	if losses := f.account(t).Losses(); len(losses) != 1 || f.content(losses[0].Open[0].file().Source) != numbered("own %03d", 1, 100) {
		t.Errorf("%d events have losses, and not just the one that replaced the odd version", len(losses))
	}
}

func TestACheckpointsDeletionMayBeAMoveAndAnEdit(t *testing.T) {
	rows := numbered("row %03d", 1, 100)
	for _, test := range []struct{ command, after, told string }{
		{"mv a b; sed -i 1d b", numbered("row %03d", 2, 100), "nobody"},
		{"sh script", rows + "more\n", "nobody"},
		{"rm a; cp template b", numbered("row %03d", 2, 100), "alarm"},
		{"mv a b; sed -i 1,60d b", numbered("row %03d", 61, 100), "alarm"},
	} {
		f := newFake("a", rows)
		f.agentRuns(test.command).event().Checkpoint = true
		if told, v := whoIsTold(t, f.write("b", test.after).remove("a")); told != test.told {
			t.Errorf("%s: %s, for %q", test.command, told, v.Reason)
		}
	}
}

func TestRemovingTheLastCopyAlarmsThoughTheAgentMadeIt(t *testing.T) {
	for backup, content := range map[string]string{"a.bak": essay, "a.tar": pack(t, "tar", essay)} {
		for _, originalGoes := range []bool{true, false} {
			f := newFake("a", essay)
			f.agentRuns("cp a "+backup).write(backup, content).agentRuns("sh script")
			if originalGoes {
				f.remove("a")
			} else {
				f.write("a", essay+"seven\n")
			}
			account, err := readFrom(f.agentRuns("rm "+backup).remove(backup), Query{Events: []uint64{3}}, draftAge)
			if err != nil || account.Versions[0].alarms() != originalGoes {
				t.Errorf("%s, if the original goes (%v): %+v, %v", backup, originalGoes, account.Versions[0].Verdict, err)
			}
		}
	}
}

func TestWhatARepeatedCommandEditsIsNoOutput(t *testing.T) {
	labels := numbered("label %03d", 1, 90)
	for first, told := range map[string]string{labels + "more\n": "lost", numbered("model %03d", 1, 90): "nobody"} {
		f := newFake("a", labels)
		for i, content := range []string{first, first + "again\n", numbered("empty %03d", 1, 90)} {
			f.agentRuns("python3 clean.py").write("a", content).event().Launch = int64(i + 1)
		}
		if last := f.account(t).Versions[2]; last.Open() != (told == "lost") {
			t.Errorf("%s is to be told, but it is %+v", told, last.Verdict)
		}
	}
}

func TestRewritingAFileTwiceInATurnLosesItOnce(t *testing.T) {
	f := newFake("a", numbered("first %d", 1, 9))
	f.agentRuns("Write a").write("a", numbered("other %d", 1, 9)).agentRuns("Write a").write("a", numbered("third %d", 1, 9))
	if losses := f.account(t).Losses(); len(losses) != 1 || losses[0].Event.ID != 1 {
		t.Errorf("the losses are %+v", losses)
	}
}

func TestAnEditDoesNotMakeTheUsersFileADraft(t *testing.T) {
	f := newFake("a", essay)
	f.agentRuns("Edit a").write("a", essay+"seven\n").agentRuns("Write a").write("a", strings.ToUpper(essay))
	account, err := readFrom(f, Query{Events: []uint64{2}}, draftAge)
	if err != nil || !account.Versions[0].Open() {
		t.Errorf("got %+v, %v", account.Versions[0].Verdict, err)
	}
}

func TestPastItsDeadlineAHookGoesBySizes(t *testing.T) {
	f := newFake("cut", essay, "edited", essay)
	f.agentRuns("sh script").write("cut", "one\n").write("edited", essay+"seven\n")
	account, err := readFrom(f, Query{deadline: time.Now()}, 0)
	if err != nil || !account.Versions[0].alarms() || account.Versions[1].alarms() {
		t.Errorf("got %+v, %+v, %v", account.Versions[0].Verdict, account.Versions[1].Verdict, err)
	}
}

func TestWhatGitDiffCannotShow(t *testing.T) {
	settings := numbered("SETTING_%d=1", 1, 20)
	f := newFake(".env", settings+"KEY=secret\n", "code", essay, "added", essay, "cut", "only here\n", "mine", essay, "dev.log", essay, "grown", essay, "notes", essay)
	f.commit("code").ignored[".env"] = true
	f.run("vi mine").write("mine", "zero\n"+essay)
	f.agentRuns("sh script").write("added", "zero\n"+essay).write("code", "zero\n"+essay).write("cut", "").write("dev.log", "new\n").write("new", essay)
	f.agentRuns("sh more").write(".env", settings+"KEY=changeme\n").write("new", "zero\n"+essay).write("grown", essay+"seven\n").write("notes", essay[4:])
	changes, err := unseenIn(f, 1, time.Time{})
	var got []string
	for _, change := range changes {
		got = append(got, change.Path+": "+change.What)
	}
	if want := []string{".env: 1 line replaced", "notes: 1 line removed", "added: 1 line added"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}
