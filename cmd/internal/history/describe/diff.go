package describe

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/restore"
)

// maxDiff is the size above which files are only said to differ.
const maxDiff = 16 << 20

// Diff returns a change as a unified diff in git's form, which `patch -p1` applies. Its lines hold
// the files' own bytes: pass it through ForTerminal before showing it.
func Diff(project *restore.Project, change restore.Change) (string, error) {
	from, to := patchName("a/"+change.Path), patchName("b/"+change.Path)
	head := fmt.Sprintf("diff --git %s %s\n", from, to)
	switch {
	case change.Then == nil:
		from, head = "/dev/null", head+fmt.Sprintf("new file mode %06o\n", patchMode(change.Now))
	case change.Now == nil:
		to, head = "/dev/null", head+fmt.Sprintf("deleted file mode %06o\n", patchMode(change.Then))
	case change.Then.Type() != change.Now.Type():
		removed, err := Diff(project, restore.Change{Path: change.Path, Then: change.Then})
		if err != nil {
			return "", err
		}
		added, err := Diff(project, restore.Change{Path: change.Path, Now: change.Now})
		return removed + added, err
	case change.Then.Type() == "symlink": // patch learns the type from this line
		head += "index 0000001..0000002 120000\n"
	case change.Then.Mode != change.Now.Mode:
		head += fmt.Sprintf("old mode %06o\nnew mode %06o\n", change.Then.Mode, change.Now.Mode)
	}
	var contents [2]string
	for i, version := range []*restore.Version{change.Then, change.Now} {
		switch {
		case version == nil:
		case !version.IsRegular():
			contents[i] = version.Target
		case len(version.Parts()) > 1: // a database, which may differ only in its journal
			return head + fmt.Sprintf("Binary files %s and %s differ\n", from, to), nil
		case version.Size > maxDiff:
			return head + fmt.Sprintf("Large files %s and %s differ\n", from, to), nil
		default:
			content, err := readChecked(project, version)
			if err != nil {
				return "", err
			}
			contents[i] = string(content)
		}
	}
	if contents[0] != contents[1] && strings.Contains(contents[0]+contents[1], "\x00") {
		return head + fmt.Sprintf("Binary files %s and %s differ\n", from, to), nil
	}
	return head + udiff.Unified(from, to, contents[0], contents[1]), nil
}

func readChecked(project *restore.Project, version *restore.Version) ([]byte, error) {
	if version.Source.Entry != 0 && version.Size > 0 {
		if doubt, err := project.Check(version.Source.Entry); err != nil {
			return nil, err
		} else if doubt != "" {
			return nil, errors.New(doubt)
		}
	}
	return io.ReadAll(project.Read(version.Source))
}

func patchMode(version *restore.Version) uint32 {
	if version.Type() == "symlink" {
		return version.Mode - version.Perm() // git gives a symlink no permissions
	}
	return version.Mode
}

// patchName quotes a name as patch expects.
func patchName(name string) string {
	plain := text.Escape(name) == name
	if plain && !strings.ContainsAny(name, ` "\`) {
		return name
	}
	quoted := []byte{'"'}
	for _, c := range []byte(name) {
		switch {
		case c == '"' || c == '\\':
			quoted = append(quoted, '\\', c)
		case !plain && (c < ' ' || c > '~'):
			quoted = fmt.Appendf(quoted, `\%03o`, c)
		default:
			quoted = append(quoted, c)
		}
	}
	return string(quoted) + `"`
}

// ForTerminal escapes a diff's control characters and, with colour, colours its lines.
func ForTerminal(diff string, colour bool) string {
	var out strings.Builder
	inHunks := false
	for line := range strings.Lines(diff) {
		inHunks = (inHunks || line[0] == '@') && !strings.HasPrefix(line, "diff ")
		code := map[byte]string{'+': "32", '-': "31", '@': "36"}[line[0]]
		if !inHunks {
			code = "1"
		}
		cells := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		for i := range cells {
			cells[i] = text.Escape(cells[i])
		}
		line = strings.Join(cells, "\t")
		if colour && code != "" {
			line = "\x1b[" + code + "m" + line + "\x1b[0m"
		}
		out.WriteString(line + "\n")
	}
	return out.String()
}
