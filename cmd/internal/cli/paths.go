package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/project"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
)

// pathsToSearch bounds the search for a path that is not recorded as it was typed.
const pathsToSearch = 200_000

// scope turns PATH arguments into a scope. One that names no known path may be a glob.
func (a *app) scope(client *project.Client, args []string) (journal.Scope, error) {
	var scope journal.Scope
	for _, arg := range args {
		if arg == "" {
			return scope, usagef("a PATH is empty: use . for the current folder")
		}
		relative, known, err := a.locate(client, arg)
		switch {
		case err != nil:
			return scope, err
		case known || !strings.ContainsAny(arg, "*?[{"):
			scope.Paths = append(scope.Paths, relative)
		default:
			// The current folder's own name is no pattern.
			typed := strings.TrimLeft(strings.ReplaceAll(filepath.ToSlash(filepath.Clean(arg)), "../", ""), "/")
			base := strings.TrimSuffix(relative, typed)
			if isAbsolute(arg) {
				base = ""
			}
			glob := escapeGlob(base) + relative[len(base):]
			if doublestar.ValidatePattern(glob) {
				scope.Globs = append(scope.Globs, glob)
			} else {
				scope.Paths = append(scope.Paths, relative)
			}
		}
	}
	return scope, nil
}

func escapeGlob(s string) string {
	return strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`).Replace(s)
}

// locate returns arg's project-relative path, and whether the project or its archive knows it.
func (a *app) locate(client *project.Client, arg string) (relative string, known bool, err error) {
	typed, err := a.absolute(arg)
	if err != nil {
		return "", false, err
	}
	// As typed first: a symlink may have taken the place of the folder that is meant.
	var inside []string
	for _, spelling := range []string{typed, filepath.Join(proc.Physical(filepath.Dir(typed)), filepath.Base(typed)), proc.Physical(typed)} {
		if relative, ok := proc.Below(client.Dir, spelling); ok {
			found, err := client.Entries(journal.Query{Scope: journal.Scope{Paths: []string{relative}}, Limit: 1})
			if err != nil || len(found) > 0 {
				return relative, true, err
			}
			inside = append(inside, relative)
		}
	}
	if len(inside) == 0 {
		return "", false, fmt.Errorf("%s is outside the project %s", text.Quote(typed), text.Quote(client.Dir))
	}
	if runtime.GOOS != "linux" {
		recorded, _ := client.Paths("", pathsToSearch) // without them it stays as typed
		if relative, found := respell(inside[0], recorded); found {
			return relative, true, nil
		}
	}
	_, err = os.Lstat(typed)
	return inside[0], err == nil, nil
}

// unmatched returns an error for those of args for which has is false, with near matches.
func (a *app) unmatched(client *project.Client, args []string, what string, has func(journal.Scope) (bool, error)) error {
	var failure error
	for _, arg := range args {
		scope, err := a.scope(client, []string{arg})
		if err != nil {
			return err
		}
		if found, err := has(scope); err != nil {
			return err
		} else if found {
			continue
		}
		message := fmt.Sprintf("%s matches %s.", text.Quote(arg), what)
		if near := a.nearMatches(client, slices.Concat(scope.Paths, scope.Globs)[0]); len(near) > 0 {
			message += " Did you mean " + strings.Join(near, " or ") + "?"
		}
		failure = errors.Join(failure, errors.New(message))
	}
	if _, checkpointed := client.Checkpointed(); failure != nil && checkpointed {
		failure = fmt.Errorf("%w\nCheckpoints keep no tool's folder such as node_modules, and no file that came and went between two of them.", failure) //nolint:staticcheck // a whole sentence
	}
	if _, paused := project.Paused(client.Dir); failure != nil && paused {
		failure = fmt.Errorf("%w\nThe checkpoint before the mount may have a copy: type 'keepfs unmount %s', and try again.", failure, text.Quote(client.Dir)) //nolint:staticcheck // a whole sentence
	}
	if failure != nil {
		return fmt.Errorf("%w\nTo see what is kept: %s restore --list", failure, project.KeepfsFor(client.Dir))
	}
	return nil
}

// hasEntry returns a test for unmatched: whether a scope has an entry that wanted accepts.
func hasEntry(client *project.Client, query journal.Query, wanted func(*journal.Entry) bool) func(journal.Scope) (bool, error) {
	return func(scope journal.Scope) (bool, error) {
		query.Scope, query.First, query.Limit = scope, 0, 100
		for {
			entries, err := client.Entries(query)
			if err != nil || len(entries) == 0 {
				return false, err
			}
			if slices.ContainsFunc(entries, func(e journal.Entry) bool { return wanted(&e) }) {
				return true, nil
			}
			query.First, query.Limit = entries[len(entries)-1].ID+1, query.Limit*10
		}
	}
}

// nearMatches returns a few recorded paths like wanted, as they would be typed.
func (a *app) nearMatches(client *project.Client, wanted string) []string {
	const enough = 3
	paths, _ := client.Paths("", pathsToSearch) // without them there is only no suggestion
	name := strings.ToLower(path.Base(wanted))
	distances := map[string]int{}
	for _, file := range paths {
		for ; file != "." && file != wanted; file = path.Dir(file) {
			base := strings.ToLower(path.Base(file))
			matches, _ := path.Match(name, base)
			distance := editDistance(name, base, len(name)/3)
			if matches || len(name) > 2 && strings.HasPrefix(base, name) {
				distance = min(distance, 1)
			} else if distance > len(name)/3 {
				continue
			}
			distances[file] = 2*distance + 1
			if path.Dir(file) == path.Dir(wanted) {
				distances[file]--
			}
		}
	}
	var near []string
	for file := range distances {
		near = append(near, file)
	}
	slices.SortFunc(near, func(a, b string) int { return cmp.Or(distances[a]-distances[b], len(a)-len(b), cmp.Compare(a, b)) })
	near = near[:min(len(near), enough)]
	for i := range near {
		near[i] = a.asTyped(client.Dir, near[i])
	}
	return near
}

// asTyped returns a path of the project dir as a PATH argument.
func (a *app) asTyped(dir, relative string) string {
	typed := filepath.Join(dir, relative)
	if here, err := a.workDir(); err == nil {
		if fromHere, err := filepath.Rel(here, typed); err == nil {
			typed = fromHere
		}
	}
	if strings.HasPrefix(typed, "-") {
		typed = "./" + typed
	}
	return text.Quote(typed)
}

// editDistance returns how many slips turn a into b, or more than limit if their lengths rule that out.
func editDistance(a, b string, limit int) int {
	if max(len(a)-len(b), len(b)-len(a)) > limit {
		return limit + 1
	}
	before, above, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		before, above, row = above, row, before
		row[0] = i + 1
		for j := range len(b) {
			row[j+1] = min(above[j], above[j+1], row[j]) + 1
			if a[i] == b[j] {
				row[j+1] = above[j]
			} else if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], before[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
