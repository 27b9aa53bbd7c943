package browse

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/keepfs/keepfs/cmd/internal/history/describe"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/restore"
)

// preview is what is shown of the chosen file.
type preview struct {
	title string
	pager
}

// Sizes above which a file is shown only in part, and is not compared.
const (
	maxShown    = 64 << 10
	maxCompared = 1 << 20
)

func (m *model) loadPreview() tea.Cmd {
	p, n, diff := m.project, m.tree.chosen(), !m.noDiff
	m.previewing.stop()
	m.preview = preview{}
	if n == nil {
		return nil
	}
	if n.isFolder() {
		m.preview.ofFolder(n)
		return nil
	}
	hit, judged := m.tree.filter.hit(n.path), m.timeline.Version(n.entry.ID)
	return m.previewing.start(m.ctx, settle, func(ctx context.Context) (update, error) {
		var shown preview
		shown.add(strong, describe.Path(n.entry))
		if judged != nil && judged.Open() {
			shown.add(warning, "Lost: "+text.Escape(judged.Reason))
		}
		if hit != nil {
			for _, match := range hit.Lines {
				shown.add(accent, fmt.Sprintf("%d: %s", match.Number, printable(match.Text)))
			}
		}
		if err := p.look(ctx, func(client *project.Client) error { return shown.ofFile(client.Project, n, diff) }); err != nil {
			shown.add(bad, "It cannot be read: "+text.Escape(err.Error()))
		}
		return func(m *model) tea.Cmd {
			m.preview = shown
			return nil
		}, nil
	})
}

func (v *preview) ofFolder(n *node) {
	v.title = "Folder"
	v.add(strong, text.Escape(n.path)+"/")
	v.add(plain, text.Count(n.files, "file")+" here; "+text.Size(n.bytes)+" deleted or overwritten.")
}

func (v *preview) ofFile(project *restore.Project, n *node, diff bool) error {
	today, err := project.Undelete(nil)
	if err != nil {
		return err
	}
	then, now := restore.VersionOf(n.entry), today.File(n.path)
	switch {
	case !n.entry.Destroys() && now == nil:
		v.add(faint, "This event destroyed no version of it, and it is not there now.")
		return nil
	case !n.entry.Destroys():
		v.title = "As it is today"
		v.add(faint, "This event destroyed no version of it.")
		return v.addContents(project, now)
	case then.Missing != "":
		v.add(bad, "It cannot come back: "+then.Missing+".")
		return nil
	}
	v.title = "Kept version"
	state := "missing today"
	if now != nil {
		state = "a file is there today"
	}
	if now != nil && max(then.Size, now.Size) <= maxCompared {
		patch, err := describe.Diff(project, restore.Change{Path: n.path, Then: then, Now: now})
		_, body, _ := strings.Cut(patch, "\n")
		switch {
		case err != nil:
			return err
		case body == "":
			state = "the same as today's file"
		case diff:
			v.title = "Diff: - kept, + today"
			v.addDiff(body)
			return nil
		default:
			state = "today's file differs"
		}
	}
	v.add(faint, text.Size(then.Size)+", "+state)
	return v.addContents(project, then)
}

func (v *preview) addContents(project *restore.Project, version *restore.Version) error {
	v.add(plain, "")
	switch version.Type() {
	case "file":
	case "symlink":
		v.add(plain, "A link to "+text.Escape(version.Target))
		return nil
	default:
		v.add(plain, "A "+version.Type()+", which has no contents.")
		return nil
	}
	content, err := io.ReadAll(io.LimitReader(project.Read(version.Source), maxShown))
	if bytes.IndexByte(content, 0) >= 0 {
		v.add(faint, "A binary file.")
		return err
	}
	for row := range strings.Lines(string(content)) {
		v.add(plain, printable(row))
	}
	if version.Size > maxShown {
		v.add(faint, "… and "+text.Size(version.Size-maxShown)+" more")
	}
	return err
}

func (v *preview) addDiff(patch string) {
	inHunks := false
	for row := range strings.Lines(patch) {
		inHunks = inHunks || row[0] == '@'
		// The names are on screen already.
		if inHunks || !strings.HasPrefix(row, "--- ") && !strings.HasPrefix(row, "+++ ") {
			v.add(cmp.Or(map[byte]tone{'+': good, '-': bad, '@': accent}[row[0]], plain), printable(row))
		}
	}
}

// printable returns a line of a file as it can safely be shown.
func printable(row string) string {
	return text.Escape(strings.ReplaceAll(strings.TrimSuffix(strings.TrimSuffix(row, "\n"), "\r"), "\t", "    "))
}
