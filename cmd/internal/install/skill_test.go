package install

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/keepfs/keepfs/cmd/internal/agent"
)

func TestASkillIsKeepfssUntilSomebodyChangesIt(t *testing.T) {
	for content, ours := range map[string]bool{
		string(signed([]byte("an earlier release's\n"))):             true,
		string(signed([]byte(skillText))) + "and a line of my own\n": false,
		"mine " + string(signed([]byte(skillText))):                  false,
		"my own skill\n": false,
	} {
		skill := SkillOf(agent.Agent{Skills: t.TempDir()})
		if err := replaceFile(string(skill), []byte(content)); err != nil {
			t.Fatal(err)
		}
		if _, err := skill.Install(); errors.Is(err, ErrUsersSkill) == ours {
			t.Errorf("%.30q: %v", content, err)
		}
		if ours && !strings.HasPrefix(apply(t, skill.Install), skillText) {
			t.Error("it was not brought up to date")
		}
		apply(t, skill.Uninstall)
		if _, err := os.Stat(filepath.Dir(string(skill))); (err != nil) != ours {
			t.Errorf("%.30q, after uninstalling: %v", content, err)
		}
	}
}

func TestRemovingASkillLeavesALinkToItsFolder(t *testing.T) {
	skill := SkillOf(agent.Agent{Skills: t.TempDir()})
	if err := os.Symlink(t.TempDir(), filepath.Dir(string(skill))); err != nil {
		t.Skip(err)
	}
	apply(t, skill.Install)
	apply(t, skill.Uninstall)
	if _, err := os.Readlink(filepath.Dir(string(skill))); err != nil {
		t.Error(err)
	}
}

func TestInstallTakesOutOnlyItsOwnFormerRules(t *testing.T) {
	const users, former = `"Edit(~/.claude/settings.json)"`, `"Edit(**/.claude/settings.json)"`
	target, path := withSettings(t, agent.Claude, `{"permissions": {"deny": [`+users+`]}}`)
	earlier := strings.Replace(apply(t, installing(target, Full)), `"`+dismissRule+`"`, former, 1)
	if err := replaceFile(path, []byte(earlier)); err != nil {
		t.Fatal(err)
	}
	if got := apply(t, installing(target, Full)); strings.Contains(got, former) || !strings.Contains(got, users) {
		t.Error(got)
	}
	addedSince := strings.Replace(apply(t, installing(target, Full)), users, former, 1)
	if err := replaceFile(path, []byte(addedSince)); err != nil {
		t.Fatal(err)
	}
	if got := apply(t, installing(target, Full)) + apply(t, target.Uninstall); strings.Count(got, former) != 2 {
		t.Error(got)
	}
}
