package install

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/keepfs/keepfs/cmd/internal/agent"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/text"
)

//go:embed skill.md
var skillText string

// ErrUsersSkill means that the user has written or changed the file where the skill would be.
var ErrUsersSkill = errors.New("it is your own, or has your changes")

// Skill is the path of the file that teaches a model to recover. Several agents may share one.
type Skill string

// SkillOf returns the skill that an agent reads.
func SkillOf(a agent.Agent) Skill {
	return Skill(filepath.Join(proc.Physical(a.Skills), "keepfs", "SKILL.md"))
}

// Install plans writing the skill, or bringing it up to date.
func (s Skill) Install() (Change, error) {
	change, err := s.read()
	if err != nil {
		return change, err
	}
	content := skillText
	if _, found := onPath(); !found {
		program, err := Program()
		if err != nil {
			return change, err
		}
		content += "- If the shell does not find keepfs, call it as " + text.CommandWord(program) + "\n"
	}
	change.New = signed([]byte(content))
	if change.Old == nil {
		change.prior = missingFolders(change.Path)
	}
	return change, nil
}

// Uninstall plans removing the skill, unless it is the user's.
func (s Skill) Uninstall() (Change, error) {
	change, err := s.read()
	if errors.Is(err, ErrUsersSkill) {
		return Change{}, nil
	}
	change.madeFolders = readPrior(change.Path)
	return change, err
}

// missingFolders returns the folders above path that do not exist, the innermost first.
func missingFolders(path string) []string {
	missing := []string{}
	for folder := filepath.Dir(path); folder != path; path, folder = folder, filepath.Dir(folder) {
		if _, err := os.Lstat(folder); errors.Is(err, fs.ErrNotExist) {
			missing = append(missing, folder)
		}
	}
	return missing
}

func (s Skill) read() (Change, error) {
	change := Change{Path: string(s)}
	if _, err := os.Readlink(change.Path); err == nil {
		return change, ErrUsersSkill
	}
	content, err := os.ReadFile(change.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return change, nil
	} else if err != nil {
		return change, err
	}
	if body, _, _ := bytes.Cut(content, []byte(signatureStart)); !bytes.Equal(signed(body), content) {
		return change, ErrUsersSkill
	}
	change.Old = content
	return change, nil
}

const signatureStart = "\n<!-- keepfs "

// signed adds a checksum, by which every release knows a skill that nobody has changed.
func signed(body []byte) []byte {
	return fmt.Appendf(nil, "%s%s%.8x: once you change this file, keepfs leaves it alone. -->\n", body, signatureStart, sha256.Sum256(body))
}
