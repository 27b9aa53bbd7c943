//go:build linux

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// TestExamples types the console blocks of each page into one shell, in a furnished project.
// Their output must be the page's, but for times of day, and with any text for a "…".
func TestExamples(t *testing.T) {
	block, clock := regexp.MustCompile("(?s)```console\n(.*?)```"), regexp.MustCompile(`\d\d:\d\d:\d\d`)
	pages, _ := filepath.Glob(source("docs/*.md"))
	for _, page := range append(pages, source("README.md")) {
		content, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		examples := block.FindAllStringSubmatch(string(content), -1)
		if len(examples) == 0 {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			today() // the times of another day come with their date
			w := newWorld(t).furnish()
			script, want := "set -m; exec 2>&1\n", "" // with job control, each line is an event
			for _, example := range examples {
				for line := range strings.Lines(example[1]) {
					if strings.HasPrefix(line, "$ ") || strings.HasPrefix(line, "> ") {
						script += line[2:]
					} else {
						want += line
					}
				}
			}
			w.write("../example", script)
			got := strings.ReplaceAll(w.expect(0, "bash", "../example").stdout, w.home, "~")
			pattern := strings.ReplaceAll(regexp.QuoteMeta(clock.ReplaceAllString(want, "")), "…", "(?s:.*)")
			if want == "" || !regexp.MustCompile("^"+pattern+"$").MatchString(clock.ReplaceAllString(got, "")) {
				t.Errorf("the page has:\n%s\nbut it prints:\n%s", want, got)
			}
		})
	}
}

func TestTheDocumentedSettingsAreAccepted(t *testing.T) {
	w := newWorld(t)
	page, err := os.ReadFile(source("docs/settings.md"))
	w.must(err)
	w.write("../.config/keepfs/config.toml", string(regexp.MustCompile("(?s)```toml\n(.*?)```").FindSubmatch(page)[1]))
	if w.mount(); !w.mounted() {
		t.Error("not mounted")
	}
}

// Programs rely on the flags, so the manual names every one that the help does.
func TestTheManualNamesEveryCommandAndFlag(t *testing.T) {
	w := newWorld(t)
	manual := ""
	for _, page := range []string{"commands.md", "run.md", "guard.md"} {
		content, err := os.ReadFile(source("docs/" + page))
		w.must(err)
		manual += string(content)
	}
	// A flag with a letter may go by that.
	command, flag := regexp.MustCompile(`(?m)^  ([a-z]+)   +[A-Z]`), regexp.MustCompile(`(?m)^ {6}(--[a-z-]+)`)
	commands := command.FindAllStringSubmatch(w.keepfs("help").stdout, -1)
	if len(commands) == 0 {
		t.Fatal("the help lists no commands")
	}
	for _, name := range commands {
		if !regexp.MustCompile("`(keepfs )?" + name[1] + `\b`).MatchString(manual) {
			t.Errorf("the manual lacks the command %s", name[1])
		}
		for _, found := range flag.FindAllStringSubmatch(w.keepfs("help", name[1]).stdout, -1) {
			if !strings.Contains(manual, found[1]) {
				t.Errorf("the manual lacks %s %s", name[1], found[1])
			}
		}
	}
}
