package hook

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/losses"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

// turnChanges is what a turn changed in one project, and git diff cannot show.
type turnChanges struct {
	dir     string
	prompt  uint64
	changes []losses.Unseen
}

// reviewTurn tells the user, once, what the turn changed that git diff cannot show.
func (x *exchange) reviewTurn() {
	s := x.session
	since := s.Unreviewed
	if since.IsZero() {
		return
	}
	s.Unreviewed = time.Now()
	var found []turnChanges
	isProject := func(dir string) bool { return !project.IsOutside(dir) }
	for _, dir := range slices.Concat(x.projectsTouched(), slices.DeleteFunc(slices.Clone(s.Projects), isProject)) {
		part, err := unseenIn(dir, s.Turn, since)
		if !errors.Is(err, project.ErrOtherVersion) { // that has been told
			x.complain(err)
		}
		if len(part.changes) > 0 {
			found = append(found, part)
		}
	}
	x.answer.Warning += reviewInWords(found, x.ownProject())
}

func unseenIn(dir, turn string, since time.Time) (part turnChanges, err error) {
	client, err := project.OpenAsIs(dir)
	if err != nil {
		return part, err
	}
	defer func() { err = errors.Join(err, client.Close()) }()
	if changes, err := client.Entries(journal.Query{Since: since, Limit: 1}); len(changes) == 0 {
		return part, err
	}
	marks, err := client.Marks()
	i := slices.IndexFunc(marks, func(m journal.Mark) bool { return m.Turn == turn })
	if i < 0 {
		return part, err
	}
	part = turnChanges{dir: dir, prompt: marks[i].ID}
	part.changes, err = losses.UnseenBy(client, part.prompt, since)
	return part, err
}

// reviewInWords has a line that names a few files of each project, and one or two with the commands to look.
func reviewInWords(found []turnChanges, own string) string {
	if len(found) == 0 {
		return ""
	}
	few := max(4/len(found), 1)
	var named, commands []string
	more := 0
	for _, part := range found {
		var paths []string
		for _, change := range part.changes[:min(len(part.changes), few)] {
			name := filepath.Join(part.dir, change.Path)
			paths = append(paths, name)
			if relative, inside := proc.Below(own, name); inside && part.dir == own && !project.IsOutside(own) {
				name, paths[len(paths)-1] = relative, asArgument(relative)
			}
			named = append(named, text.Escape(name)+": "+change.What)
		}
		if len(part.changes) > few {
			more, paths = more+len(part.changes)-few, nil
		}
		commands = append(commands, strings.TrimSpace(fmt.Sprintf("%s log --prompt %d --patch %s", project.KeepfsFor(part.dir), part.prompt, text.Words(paths))))
	}
	if more > 0 {
		named = append(named, "and "+text.Count(more, "more file"))
	}
	review := "keepfs: changed in this turn, and not shown by git diff: " + strings.Join(named, "; ") + "\nTo look: " + commands[0] + "\n"
	if len(commands) > 1 {
		review += "And: " + strings.Join(commands[1:], "; ") + "\n"
	}
	return review
}

// asArgument keeps a file's name from being read as a flag or as an event's number.
func asArgument(name string) string {
	if strings.HasPrefix(name, "-") || strings.Trim(name, "0123456789") == "" {
		return "./" + name
	}
	return name
}
