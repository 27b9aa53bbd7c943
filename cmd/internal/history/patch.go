package history

import (
	"cmp"
	"errors"

	"github.com/keepfs/keepfs/cmd/internal/history/describe"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/restore"
)

// Patch is changes as diffs, with the files that could not be compared.
type Patch struct {
	Files    []describe.FileDiff
	Problems []restore.Problem
}

// Compare reads both sides of each change.
func Compare(project *restore.Project, changes []restore.Change) Patch {
	var patch Patch
	for _, change := range changes {
		patch.add(project, change)
	}
	return patch
}

func (p *Patch) add(project *restore.Project, change restore.Change) {
	diff, err := "", cmp.Or(unknown(change.Then), unknown(change.Now))
	if err == nil {
		diff, err = describe.Diff(project, change)
	}
	if err != nil {
		p.Problems = append(p.Problems, restore.Problem{Path: change.Path, Why: err.Error()})
		return
	}
	p.Files = append(p.Files, describe.FileDiff{Path: change.Path, Diff: diff})
}

func unknown(version *restore.Version) error {
	if version == nil || version.Missing+version.Doubt == "" {
		return nil
	}
	return errors.New(cmp.Or(version.Missing, version.Doubt))
}

// Patches returns what each group of events itself changed.
func Patches(client *project.Client, groups [][]journal.Event, focus Focus) ([]Patch, error) {
	changes, err := client.ChangesBy(groups, focus.Filter(client.Dir))
	patches := make([]Patch, len(changes))
	for i := range changes {
		patches[i] = compareMoved(client.Project, changes[i])
	}
	return patches, err
}

// compareMoved is Compare, with a file that was only moved as one rename.
func compareMoved(project *restore.Project, changes []restore.Change) Patch {
	type file struct {
		journal.Source
		mode uint32
	}
	removed, added := map[file]string{}, map[file]string{}
	for _, c := range changes {
		switch {
		case c.Now == nil && c.Then.IsRegular():
			removed[file{c.Then.Source, c.Then.Mode}] = c.Path
		case c.Then == nil && c.Now.IsRegular():
			added[file{c.Now.Source, c.Now.Mode}] = c.Path
		}
	}
	var patch Patch
	for _, c := range changes {
		either := cmp.Or(c.Then, c.Now)
		from, to := removed[file{either.Source, either.Mode}], added[file{either.Source, either.Mode}]
		switch {
		case from == "" || to == "" || c.Then != nil && c.Now != nil:
			patch.add(project, c)
		case c.Path == to:
			patch.Files = append(patch.Files, describe.Renamed(from, to))
		}
	}
	return patch
}
