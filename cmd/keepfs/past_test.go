//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// step runs a script as one event, whichever way the project is protected.
func (w *world) step(script string) {
	w.Helper()
	w.keepfs("checkpoint")
	w.sh(script)
	w.keepfs("checkpoint")
}

func TestAnEventsPatchHasOnlyItsOwnChanges(t *testing.T) {
	eachWay(t, func(w *world, _ bool) {
		w.sh("cp -a . ../before")
		w.step("sed -i 1s/.*/first/ a; echo more >> b; mkdir dir; mv c dir/moved; echo new > 'n w'; chmod +x mine")
		w.sh("cp -a . ../after")
		event := fmt.Sprint(w.rows("log", "a")[0].ID)
		w.step("sed -i 9s/.*/later/ a; echo later >> b; mv dir later; rm 'n w' mine")
		w.sh("keepfs log --patch " + event + " > ../patch; cd ../before; git apply ../patch && diff -r -x .git . ../after && test -x mine")
		patches := w.keepfs("log", "--patch", "a").stdout
		if later, first := strings.Index(patches, "+later"), strings.Index(patches, "+first"); later < 0 || first < later || strings.Contains(patches, "+more") {
			w.Errorf("the file's history is:\n%s", patches)
		}
		w.says(w.keepfs("diff", "--stat", "a").stdout, " a | 2 +-\n 1 file changed, 1 insertion(+), 1 deletion(-)\n")
		w.says(w.expect(1, "keepfs", "log", "mime").stderr, "Did you mean mine?")
		w.expect(2, "keepfs", "log", "--patch", "--json")
	})
}

func TestGrepSearchesKeptVersions(t *testing.T) {
	eachWay(t, func(w *world, mounted bool) {
		w.step(`printf 'x\r\nold Needle\033[2J\r\n' > a; printf 'needle\0' > b; mkdir node_modules; echo needle > node_modules/c`)
		w.step("echo newer needle > a; rm -r b node_modules")
		w.step("echo needle today > a")
		hits := w.rows("grep", "-i", "needle", "a")
		if len(hits) != 2 || w.keepfs("show", "--id", fmt.Sprint(hits[0].ID)).stdout != "newer needle\n" {
			w.Errorf("the hits are %+v", hits)
		}
		found := w.keepfs("grep", "[nN]eedle").stdout
		w.says(found, `a:2: old Needle\x1b[2J`+"\n", "b: a binary file")
		if strings.Contains(found, "node_modules") || strings.Contains(found, "today") {
			w.Errorf("it found too much:\n%s", found)
		}
		if mounted {
			w.says(w.keepfs("grep", "-l", "needle", "node_modules").stdout, "node_modules/c\n")
		}
		w.says(w.keepfs("grep", "-F", "[2J", "--json").stdout, `"line":"old Needle\u001b[2J","line_number":2`)
		w.says(w.expect(2, "keepfs", "grep", "[2J").stderr, "-F")
		w.says(w.expect(1, "keepfs", "grep", "absent").stderr, "no match")
		w.expect(2, "keepfs", "show", "--id", "1", "a")
	})
}

func TestLogFoldsWhatABuildMakesAgain(t *testing.T) {
	w := mountedWith(t, "git init -q; echo dist > .gitignore; mkdir dist; echo app > dist/app.js; echo idea > notes")
	w.sh("rm notes")
	w.sh("rm dist/app.js; echo newer > dist/app.js")
	if events := w.rows("log", "-n", "1"); len(events) != 1 || events[0].Command != "rm notes" {
		t.Errorf("the events are %+v", events)
	}
	w.says(w.keepfs("log").stdout, "[1 file lost]", "1 routine event not shown")
	w.says(w.keepfs("log", "--all").stdout, "rm dist/app.js")
	if patches := w.keepfs("log", "--patch", ".").stdout; strings.Contains(patches, "dist") {
		t.Errorf("the patches have the build's files:\n%s", patches)
	}
	w.says(w.keepfs("log", "--patch", "dist").stdout, "+newer")
}

func TestBrowseRestoresTheVersionThatHasTheText(t *testing.T) {
	w := mountedWith(t, "echo first > a; echo other > b")
	w.write("../script", "echo a Needle here > a; echo third > a; rm b")
	w.sh("sh ../script")
	b := w.browse(browseProject).await("sh ../script")
	b.press("needle").await("In contents: needle", "1 matching file", "1: a Needle here")
	b.press("Enter").await("Would restore 1 file").press("Enter").await("Restored 1 file")
	if w.read("a") != "a Needle here\n" || w.exists("b") {
		t.Error("not just the version that was shown came back")
	}
}

// BenchmarkGrep searches 1 GB of deleted source files, and grep -r a copy of the same.
func BenchmarkGrep(b *testing.B) {
	const files, size = 20_000, 50_000
	w := newWorld(b)
	words := strings.Fields("func return const round total items price if else for range error nil string Cents ( ) { } = := 0 12")
	words = append(words, "\n", "\n", "\n")
	var corpus strings.Builder
	for corpus.Len() < 100*size {
		corpus.WriteString(words[rand.IntN(len(words))] + " ")
	}
	for i := range files {
		start := rand.IntN(99 * size)
		w.write(fmt.Sprint("tree/", i/500, "/", i), corpus.String()[start:start+size])
	}
	w.write("tree/needle", "roundCents 123456789\n")
	w.sh("cp -r tree ../copy")
	w.mount()
	w.sh("rm -r tree")
	for _, way := range []string{"mounted", "bare"} {
		for name, pattern := range map[string]string{
			"word": "roundCents", "class": "'round[A-Z]ents'", "any_case": "-i roundcents", "either": "'roundCents|absent'", "digits": "'[0-9]{9}'",
		} {
			b.Run(way+"/"+name, func(b *testing.B) {
				var ours, theirs []float64
				for b.Loop() {
					ours = append(ours, w.timed("keepfs grep "+pattern).Seconds())
					theirs = append(theirs, w.timed("grep -rE "+pattern+" ../copy").Seconds())
				}
				b.ReportMetric(median(ours), "s/keepfs")
				b.ReportMetric(median(theirs), "s/grep")
				b.ReportMetric(median(ours)/median(theirs), "times-grep")
			})
		}
		if w.mounted() {
			w.unmount()
		}
	}
}
