package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func loadProjectFrom(t *testing.T, content string) (Project, error) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, ProjectFile), []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return LoadProject(dir)
}

func TestLoadProjectGivesRulesOneSpelling(t *testing.T) {
	got, err := loadProjectFrom(t, "\ufeff[[guard.rule]]\r\npath = 'data\\saves'\r\naction = 'Ask'\r\n[[guard.rule]]\r\ncommand = ' make  reset'")
	if want := []Rule{{Path: "data/saves", Action: "ask"}, {Command: "make reset"}}; err != nil || !slices.Equal(got.Guard.Rules, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAbsolutePathsInRules(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	dir := filepath.Join(home, "project")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]string{
		dir + "/data/": "./data/", "~/project/*.db": "./*.db", "$HOME/project/a": "./a",
		dir: "**", "/data": "/data", "/tmp/": "/tmp/", "/data/saves": "/data/saves",
	} {
		rule := Rule{Path: path}
		if _, problem := rule.normalise(dir); problem != "" || rule.Path != want {
			t.Errorf("%s became %s: %s", path, rule.Path, problem)
		}
	}
}

func TestABadRuleLeavesTheOthersOn(t *testing.T) {
	got, err := loadProjectFrom(t, "[[guard.rule]]\npath = '~/elsewhere'\n[[guard.rule]]\npath = 'data'")
	if err == nil || !slices.Equal(got.Guard.Rules, []Rule{{Path: "data"}}) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestBrokenProjectFileNamesItsLine(t *testing.T) {
	const good = "[[guard.rule]]\npath = 'data'\n"
	for content, want := range map[string]string{
		good + "reason = 'open":                                    "line 3",
		good + "resaon = 'x'":                                      "line 3",
		good + "reason = 7":                                        "line 3",
		good + "[[guard.rule]]\nreason = 'x'":                      "line 3",
		good + "[[guard.rule]]\npath = '['":                        "line 4",
		good + "[[guard.rule]]\npath = '../x'":                     "line 4",
		good + "[[guard.rule]]\npath = 'x'\naction='allow'":        "line 5",
		good + "[[guard.rule]]\npath = '!data/tmp'":                "exceptions",
		good + "[[guard.rule]]\npath = 'data//x'":                  "not a valid pattern",
		good + "reason = “x”":                                      "line 3: “ is a curly quote",
		good + "reason\u00a0= 'x'":                                 "U+00A0",
		good + "é = 'x'":                                           "'é'",
		good + "reason = 'caf\xe9'":                                "UTF-8",
		good + "reason = true":                                     "takes no boolean",
		good + "[[guard.rule]]\npath = '/home/other/project/data'": "outside the project",
		good + "[[guard.rule]]\npath = 'C:\\project\\data'":        "outside the project",
		"\nexclude = ['data']":                                     "line 2",
	} {
		if got, err := loadProjectFrom(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %+v, %v; want %s", content, got, err, want)
		}
	}
}
