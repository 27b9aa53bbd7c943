//go:build linux

package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestTheManualsLinksLeadSomewhere(t *testing.T) {
	link, heading := regexp.MustCompile(`\]\(([^):#]*)(#[^)]*)?\)`), regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation := regexp.MustCompile(`[^\w -]`)
	pages, _ := filepath.Glob(source("docs/*.md"))
	readme := source("README.md")
	contents, targets := map[string]string{}, map[string]bool{}
	for _, page := range append(pages, readme, source("CHANGELOG.md")) {
		content, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		contents[page], targets[page] = string(content), true
		for _, title := range heading.FindAllStringSubmatch(contents[page], -1) {
			anchor := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title[1]), ""), " ", "-")
			targets[page+"#"+anchor] = true
		}
	}
	for page, content := range contents {
		for _, found := range link.FindAllStringSubmatch(content, -1) {
			file := page
			if found[1] != "" {
				file = filepath.Join(filepath.Dir(page), found[1])
			}
			if !targets[file+found[2]] {
				t.Errorf("%s links to %s, which is not there", filepath.Base(page), found[1]+found[2])
			}
		}
	}
	for _, page := range pages {
		if name := filepath.Base(page); !strings.Contains(contents[readme], "(docs/"+name+")") {
			t.Errorf("the README does not list %s", name)
		}
	}
}
