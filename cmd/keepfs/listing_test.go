//go:build linux

package main

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestLogSaysWhoDidWhat(t *testing.T) {
	w := mountedWith(t, "mkdir dir; echo 123 | tee deleted replaced truncated written moved; cp /bin/bash ../claude")
	const script = "rm deleted; rmdir dir; mv moved replaced; : > truncated; echo 1<> written; chmod 600 replaced; mkdir new"
	w.expect(0, w.path("../claude"), "-c", `set -m; sh -c "$0"; true`, script)
	var got []string
	for _, entry := range w.rows("log", "1") {
		got = append(got, entry.Op+" "+entry.Type+" "+entry.Path)
	}
	if want := []string{
		"unlink file deleted", "rmdir dir dir", "replace file replaced", "rename file replaced",
		"truncate file truncated", "write file written", "chmod file replaced", "create dir new",
	}; !slices.Equal(got, want) {
		t.Errorf("the entries are %q", got)
	}
	if got, want := w.rows("log"), (row{ID: 1, Command: script, Deleted: 1, Overwritten: 3, Renamed: 1, Bytes: 16}); len(got) != 1 || got[0] != want {
		t.Errorf("the events are %+v", got)
	}
	w.says(w.keepfs("log").stdout, "claude", "deleted 1 file")
}

func TestListingsAreNarrowedByPathAndTime(t *testing.T) {
	w := mountedWith(t, "mkdir dir; touch dir/a dir.txt b")
	w.sh("rm dir/a dir.txt")
	between := instant()
	w.sh("rm b; touch lock; rm lock")
	for args, want := range map[string]string{
		"": "dir/a dir.txt b", "--all": "dir/a dir.txt b lock", "dir": "dir/a", "*.txt": "dir.txt", w.path("b"): "b",
		"--since " + between: "b", "--until " + between: "dir/a dir.txt",
	} {
		var paths []string
		for _, entry := range w.rows(strings.Fields("restore --list " + args)...) {
			paths = append(paths, entry.Path)
		}
		if got := strings.Join(paths, " "); got != want {
			t.Errorf("with %q it lists %q, not %q", args, got, want)
		}
	}
}

func TestControlCharactersAndSecretsAreNeverPrinted(t *testing.T) {
	w := mountedWith(t, `touch $'evil\e[2J\nname' $'caf\xe9'`)
	w.sh("API_TOKEN=hunter2 rm evil* caf* # \x1b[2J")
	for _, args := range []string{"log", "log 1", "restore", "undelete --dry-run", "undelete", "log --all"} {
		if output := w.keepfs(strings.Fields(args)...).output(); !utf8.ValidString(output) || strings.Contains(output, "\x1b") || strings.Contains(output, "hunter2") {
			t.Errorf("%s printed %q", args, output)
		}
	}
	w.says(w.keepfs("restore", "--json").stdout, `"path_base64":"Y2Fm6Q=="`)
	w.unmount()
	w.expect(1, "grep", "-r", "hunter2", w.dataArchive())
}

func TestPatchAppliesTheDiff(t *testing.T) {
	w := mountedWith(t, `mkdir src; seq 50 > src/edited; printf 'no newline' > 'a name'; echo gone > gone; echo x > tool; ln -s gone link; touch empty`)
	at, before := instant(), w.snapshot()
	w.sh(`sed -i s/^2/two/ src/edited; echo more >> 'a name'; rm gone empty; echo new > $'n\xe9w'; chmod 755 tool; ln -sf tool link`)
	if byEvent, byTime := w.keepfs("diff", "1").stdout, w.keepfs("diff", "--at", at).stdout; byEvent != byTime {
		t.Errorf("by event:\n%s\nby time:\n%s", byEvent, byTime)
	}
	w.sh("keepfs diff 1 > ../patch && patch -R -p1 --force < ../patch")
	if differences := before.timeless().differences(w.snapshot().timeless()); differences != "" {
		t.Errorf("%s\nafter reversing:\n%s", differences, w.read("../patch"))
	}
}

func TestShowAndDiffOfOneFile(t *testing.T) {
	w := mountedWith(t, `printf 'first\0' > file`)
	at := instant()
	w.sh("printf second > file")
	w.sh(`printf 'third\0' > file`)
	if newest, then := w.keepfs("show", "file").stdout, w.keepfs("show", "file", "--at", at).stdout; newest != "second" || then != "first\x00" {
		t.Errorf("it shows %q, and at the start %q", newest, then)
	}
	w.says(w.keepfs("diff", "file").stdout, "Binary files")
}
