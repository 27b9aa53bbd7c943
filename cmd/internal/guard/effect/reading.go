package effect

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// maxNamed bounds how many different words are looked up as paths.
const maxNamed = 2000

// Reading is all that can be told of a call before it runs. Its paths are as [Effect.Path].
type Reading struct {
	// Effects are what it may do. What cannot be worked out has none.
	Effects []Effect
	// OnlyReads is set if it surely changes no file. In doubt it is not.
	OnlyReads bool
	// Ends lists the folders that its shell may be left in.
	Ends []string
	// Moves has, for each path to which it moves something, where that is now.
	Moves map[string]string
	// Err is why it could not be read to its end: [ErrTooLong], [ErrTooDeep] or [ErrTooComplex].
	Err error
}

// Of reads source, which would run in the absolute folder dir.
func Of(ctx context.Context, dialect Dialect, source, dir string) Reading {
	return newAnalysis(ctx).read(dialect, source, dir)
}

func (a *analysis) read(dialect Dialect, source, dir string) Reading {
	if len(source) > MaxSource {
		return Reading{Err: ErrTooLong}
	}
	var r Reading
	start := call{analysis: a, dir: dir}
	switch dialect {
	case Bash:
		r.OnlyReads, r.Ends = start.agentsShell(source)
	case PowerShell:
		ps := start.newPowerShell()
		tokens := ps.lex(source)
		ps.statements(tokens)
		r.OnlyReads, r.Ends = a.tokensOnlyRead(tokens), []string{ps.dir}
	case Cmd:
		start.cmd(source)
	case Patch:
		start.args = []string{"apply_patch"}
		start.applyPatch(source)
	}
	r.OnlyReads = !a.stopped() && r.OnlyReads // git gives no answers once ctx has ended
	r.Effects, r.Moves, r.Err = a.effects, a.moved, a.err
	r.Ends = slices.DeleteFunc(r.Ends, func(dir string) bool { return !Known(dir) })
	return r
}

// OfTool reads the call of an agent's own tool, which does kind to the files at paths.
func OfTool(ctx context.Context, kind Kind, tool string, paths []string, dir string, rewrite Rewrite) Reading {
	edit := call{analysis: newAnalysis(ctx), dir: dir}
	for _, path := range paths {
		edit.with([]string{tool, path}).rewrite(kind, expandHome(path), rewrite)
	}
	return Reading{Effects: edit.effects}
}

// Or joins two readings of one call, for when it is not known which of them holds.
func (r Reading) Or(other Reading) Reading {
	moves := map[string]string{}
	maps.Copy(moves, r.Moves)
	maps.Copy(moves, other.Moves)
	return Reading{
		Moves:   moves,
		Effects: slices.Concat(r.Effects, other.Effects), OnlyReads: r.OnlyReads && other.OnlyReads,
		Ends: slices.Concat(r.Ends, other.Ends), Err: cmp.Or(r.Err, other.Err),
	}
}

// Overwritten returns the existing files whose content it would replace or rewrite.
func (r Reading) Overwritten() []string {
	return r.paths(func(path string) bool { return exists(path) && !isRealDir(path) }, Erase, Overwrite, Edit, Replace)
}

// AtRisk returns what else it may change, of that which exists: what it adds to or sets attributes
// of, and what it names to a program that may do more than read.
func (r Reading) AtRisk() []string {
	named, a := map[string]bool{}, newAnalysis(context.Background())
	for _, e := range r.Effects {
		if e.Kind == Run && len(named) < maxNamed && !a.onlyReads(e.Command) {
			for path := range e.arguments {
				if named[path] = true; len(named) >= maxNamed {
					break
				}
			}
		}
	}
	return slices.Concat(r.paths(exists, Append, Modify), existing(named, exists))
}

// arguments yields the absolute paths that the words after a program's name may stand for.
func (e Effect) arguments(yield func(string) bool) {
	for _, word := range after(e.Command, 1) {
		for _, name := range pathsIn(word) {
			if !yield(e.system.absolute(e.dir, expandHome(name))) {
				return
			}
		}
	}
}

// Moved returns the existing files and folders that it would take elsewhere.
func (r Reading) Moved() []string { return r.paths(exists, Move) }

// Deleted returns the existing files and folders that it would remove, or whose edits git would discard.
func (r Reading) Deleted() []string { return r.paths(exists, Remove) }

// Made returns the paths at which there is nothing now, and to which it would write, copy or move something.
func (r Reading) Made() []string {
	return r.paths(func(path string) bool { return !exists(path) }, Erase, Overwrite, Edit, Append, Modify, Replace)
}

func (r Reading) paths(wanted func(path string) bool, kinds ...Kind) []string {
	paths := map[string]bool{}
	for _, e := range r.Effects {
		if slices.Contains(kinds, e.Kind) && Known(e.Path) {
			paths[e.Path] = true
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(paths)), func(path string) bool { return !wanted(path) })
}

// Entered returns the existing folders that it changes to or runs a program in, without symlinks.
func (r Reading) Entered() []string {
	dirs := map[string]bool{}
	for _, e := range r.Effects {
		if e.Kind == Run || e.Kind == Enter {
			dirs[e.dir] = true
		}
	}
	return existing(dirs, isRealDir)
}

// Named returns what its arguments and redirections name, whatever the program, and what it would
// change. For a path that is not there, or is known only in part, that is the nearest folder that
// is. A program's own file is left out. The paths have no symlinks.
func (r Reading) Named() []string {
	nearest := map[string]bool{}
	for path := range r.named() {
		for path = proc.Physical(path); !exists(path) && path != filepath.Dir(path); {
			path = filepath.Dir(path)
		}
		nearest[path] = true
	}
	return slices.Sorted(maps.Keys(nearest))
}

// Absent returns what Named passes over for not being there: for each such path, the first step that is missing.
func (r Reading) Absent() []string {
	absent := map[string]bool{}
	for path := range r.named() {
		if exists(path) {
			continue
		}
		for path = proc.Physical(path); !exists(filepath.Dir(path)) && path != filepath.Dir(path); {
			path = filepath.Dir(path)
		}
		absent[path] = true
	}
	return slices.Sorted(maps.Keys(absent))
}

func (r Reading) named() map[string]bool {
	named := map[string]bool{}
	add := func(path string) {
		if known, _, cut := strings.Cut(path, unknown); cut {
			path = filepath.Dir(known)
		}
		if len(named) < maxNamed && filepath.IsAbs(path) {
			named[path] = true
		}
	}
	for _, e := range r.Effects {
		for path := range e.arguments {
			if e.Kind != Run || len(named) >= maxNamed {
				break
			}
			add(path)
		}
	}
	for _, e := range r.Effects {
		if e.Kind == Remove || e.Kind == Move {
			add(filepath.Dir(e.Path)) // it may be a symlink, which is not followed
		}
		if e.Kind != Remove && e.Kind != Move || isRealDir(e.Path) {
			add(e.Path)
		}
	}
	return named
}

// pathsIn returns the parts of an argument that may be paths: all of it, and what stands between
// the quotes, blanks and signs of an option such as --out=DIR or of a line of code.
func pathsIn(word string) []string {
	var names []string
	if len(word) < proc.MaxPath && !strings.Contains(word, "\n") {
		names = append(names, strings.ReplaceAll(word, `\`, "/"))
	}
	for _, signs := range []string{"'\"`=\n", "'\"`=\n\t ,;:()"} {
		for part := range strings.FieldsFuncSeq(word, func(r rune) bool { return strings.ContainsRune(signs, r) }) {
			if part != word && len(part) < proc.MaxPath && strings.ContainsAny(part, `/\`) {
				names = append(names, strings.ReplaceAll(part, `\`, "/"))
			}
		}
	}
	return names
}

func existing(paths map[string]bool, isThere func(string) bool) []string {
	var found []string
	for path := range paths {
		if path = proc.Physical(path); isThere(path) {
			found = append(found, path)
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
