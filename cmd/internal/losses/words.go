package losses

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/keepfs/keepfs/cmd/internal/history/describe"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
	"github.com/keepfs/keepfs/restore"
)

// Tell puts up to limit of a's losses into words, each with the command that brings it back. That
// begins with keepfs.
func (a *Account) Tell(losses []Loss, limit int, keepfs string) string {
	var out strings.Builder
	for _, loss := range losses[:min(len(losses), limit)] {
		fmt.Fprintf(&out, "  %s\n", describe.Heading(loss.Event))
		for _, line := range slices.Concat(a.Lines(loss.Open, reason), a.Lines(loss.Unkept, whyNotKept)) {
			fmt.Fprintf(&out, "      %s\n", line)
		}
		if len(loss.Open) > 0 {
			fmt.Fprintf(&out, "      to get back: %s %s\n", keepfs, a.remedy(loss))
		}
	}
	if more := len(losses) - limit; more > 0 {
		fmt.Fprintf(&out, "  and %s: %s lost%s\n", text.Count(more, "more command"), keepfs, SinceFlag(losses))
	}
	return out.String()
}

// SinceFlag returns the flag, after a space, without which lost would leave out some of losses.
func SinceFlag(losses []Loss) string {
	oldest := slices.MinFunc(losses, func(a, b Loss) int { return a.Event.Time.Compare(b.Event.Time) }).Event.Time
	if time.Since(oldest) < Recent-time.Hour { // it will not be typed at once
		return ""
	}
	return " --since " + text.Quote(oldest.Local().Format(time.DateTime))
}

// remedy returns the words after "keepfs" that mend a loss, and replace no later work: undelete if
// files are only missing, and otherwise restore --lost.
func (a *Account) remedy(loss Loss) string {
	r, all := a.reading, loss.Event.Tally.All
	blocked := func(v *Version) bool {
		for file := v.Home(); file != "."; file = path.Dir(file) {
			if r.source.file(file) != nil {
				return true
			}
		}
		return !v.Deletes() || !v.facts.gone || v.Has(journal.Fresh) || v.facts.dropsCommits
	}
	// By the time the command is typed, git init may well have followed the deletion of a repository.
	onlyRepository := !slices.ContainsFunc(loss.Open, func(v *Version) bool { return !v.facts.repositoryDeleted })
	if len(loss.Unkept) > 0 || onlyRepository || slices.ContainsFunc(loss.Open, blocked) {
		return fmt.Sprint("restore --lost --event ", loss.Event.ID)
	}
	words := fmt.Sprint("undelete --event ", loss.Event.ID)
	// Its other deletions may have been meant, as when a build makes its folder anew.
	dismissed := func(v *Version) bool { return v.Event == loss.Event.ID && v.Dismissed() }
	if all.Created+all.Overwritten > 0 || slices.ContainsFunc(a.Versions, dismissed) {
		words += " " + text.Words(a.missingPaths(loss.Open))
	}
	return words
}

// missingPaths returns a few paths that cover versions, as arguments for a command in the project's folder.
func (a *Account) missingPaths(versions []*Version) []string {
	const few = 6
	missing, tops := map[string]bool{}, map[string]bool{}
	for _, v := range versions {
		name := v.Home()
		top, _, _ := strings.Cut(name, "/")
		for len(missing) <= few && name != top && !a.reading.source.has(path.Dir(name)) {
			name = path.Dir(name)
		}
		missing[name], tops[top] = true, true
	}
	if len(missing) > few {
		missing = tops
	}
	names := slices.Sorted(maps.Keys(missing))
	for i, name := range names {
		if strings.HasPrefix(name, "-") || strings.HasPrefix(name, "~") {
			names[i] = "./" + name
		}
	}
	return names
}

// reason names the branches and tags that v lost, since the name of its file may not.
func reason(v *Version) string {
	var names []string
	for _, c := range v.refs {
		if c.Name != restore.Stash {
			names = append(names, strings.TrimPrefix(c.Name, "refs/heads/"))
		}
	}
	if len(names) == 0 {
		return v.Reason
	}
	const few = 4
	return v.Reason + " (" + text.Some(names, few) + ")"
}

func whyNotKept(v *Version) string {
	switch {
	case v.Has(journal.Throttled):
		return "not kept: it was written too often for a version each time"
	case v.Has(journal.TooLarge):
		return "not kept: it was too large to copy"
	case v.Has(journal.Excluded):
		return "not kept: your settings exclude it"
	case v.Has(journal.Missed):
		return "not kept: no checkpoint had copied it"
	}
	return "not kept any more: it is missing from the archive"
}

// Lines names versions, with what say says of them. Where there are many, and no paths were asked
// for, those in one top-level folder share a line.
func (a *Account) Lines(versions []*Version, say func(*Version) string) []string {
	few := 6
	if scope := a.reading.query.Scope; len(scope.Paths)+len(scope.Globs) > 0 {
		few = len(versions)
	}
	type key struct{ name, said string }
	type group struct {
		key
		files map[string]bool
		first string
		bytes int64
	}
	var groups []*group
	index := map[key]*group{}
	for _, v := range versions {
		name, top := a.nameAndGroup(v)
		k := key{name, say(v)}
		if top != "" && len(versions) > few {
			k.name = top + "/"
		}
		if index[k] == nil {
			index[k] = &group{key: k, files: map[string]bool{}, first: name}
			groups = append(groups, index[k])
		}
		index[k].files[v.Home()] = true
		index[k].bytes += v.Size
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Or(len(b.files)-len(a.files), cmp.Compare(a.name, b.name)) })
	var lines []string
	for i, g := range groups {
		if i == few && len(groups) > few+1 {
			rest := make([]string, 0, len(groups)-i)
			for _, g := range groups[i:] {
				rest = append(rest, text.Escape(g.name))
			}
			return append(lines, "also "+text.Some(rest, few))
		}
		name := text.Escape(g.first)
		if len(g.files) > 1 {
			name = fmt.Sprintf("%s (%s, %s)", text.Escape(g.name), text.Count(len(g.files), "file"), text.Size(g.bytes))
		}
		lines = append(lines, name+": "+text.Escape(g.said))
	}
	return lines
}

// nameAndGroup returns how v is named, and the folder that stands for it among many, or "".
func (a *Account) nameAndGroup(v *Version) (name, folder string) {
	if dir := a.reading.source.dir(); project.IsOutside(dir) {
		name = filepath.ToSlash(dir) + v.Home()
		return name, path.Dir(name)
	}
	if top, _, nested := strings.Cut(v.Home(), "/"); nested {
		return v.Home(), top
	}
	return v.Home(), ""
}

// PrunedAway names in a sentence the missing files that have been pruned, or is "".
func (a *Account) PrunedAway() string {
	var names []string
	for _, v := range filter(a.Versions, (*Version).PrunedAway) {
		name, _ := a.nameAndGroup(v)
		names = append(names, name)
	}
	if len(names) == 0 {
		return ""
	}
	slices.Sort(names)
	return "Deleted and pruned since, so only git or a backup may have them: " + text.Escape(text.Some(slices.Compact(names), 5))
}

// Rest folds what a destroyed besides its losses into counts: "2 edited files, 14 generated files
// (dist/)". It is "" if that is only what is back, and what tools made and removed for themselves.
func (a *Account) Rest() string {
	kinds := []struct {
		noun, after string
		is          func(*Version) bool
	}{
		{"version", " pruned since", func(v *Version) bool { return v.Has(journal.Pruned) }},
		{"edited file", "", func(v *Version) bool { return v.Worth == Edited }},
		{"draft", "", func(v *Version) bool { return v.Worth == Draft }},
		{"file", " that git or the project still has", func(v *Version) bool { return v.Worth == Spare }},
		{"generated file", "", func(v *Version) bool { return v.Worth == Generated }},
		{"log or lock file", "", func(v *Version) bool { return v.Worth == Noise && restore.ThingAt(v.Home()) == v.Home() }},
	}
	files, tops := make([]map[string]bool, len(kinds)), make([][]string, len(kinds))
	for _, v := range a.Versions {
		f := &v.facts
		if f.folder || f.byRecovery || v.Back || v.Open() || v.NotKept() || v.PrunedAway() || v.Worth == Noise && (f.fresh || v.Size == 0) || v.Worth != Lost && f.git != class.None {
			continue
		}
		for i, kind := range kinds {
			if !kind.is(v) {
				continue
			}
			if files[i] == nil {
				files[i] = map[string]bool{}
			}
			files[i][v.Home()] = true
			top, folder := a.nameAndGroup(v)
			if folder != "" {
				top = folder + "/"
			}
			if len(tops[i]) <= 2 && !slices.Contains(tops[i], top) {
				tops[i] = append(tops[i], top)
			}
			break
		}
	}
	var parts []string
	for i, kind := range kinds {
		if len(files[i]) == 0 {
			continue
		}
		where := text.Escape(strings.Join(tops[i][:min(len(tops[i]), 2)], ", "))
		if len(tops[i]) > 2 {
			where += ", …"
		}
		parts = append(parts, fmt.Sprintf("%s%s (%s)", text.Count(len(files[i]), kind.noun), kind.after, where))
	}
	if unkept := a.unkeptFolders(); unkept != "" {
		parts = append(parts, unkept)
	}
	return strings.Join(parts, ", ")
}
