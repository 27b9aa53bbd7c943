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

func TestBrokenProjectFileNamesItsLine(t *testing.T) {
	const good = "[[guard.rule]]\npath = 'data'\n"
	for content, want := range map[string]string{
		good + "reason = 'open":                             "line 3",
		good + "resaon = 'x'":                               "line 3",
		good + "reason = 7":                                 "line 3",
		good + "[[guard.rule]]\nreason = 'x'":               "line 3",
		good + "[[guard.rule]]\npath = '['":                 "line 4",
		good + "[[guard.rule]]\npath = '../x'":              "line 4",
		good + "[[guard.rule]]\npath = 'x'\naction='allow'": "line 5",
		"\nexclude = ['data']":                              "line 2",
	} {
		if got, err := loadProjectFrom(t, content); err == nil || !strings.Contains(err.Error(), want) || len(got.Guard.Rules) > 0 {
			t.Errorf("%q: got %+v, %v; want %s", content, got, err, want)
		}
	}
}
