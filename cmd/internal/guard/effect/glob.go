package effect

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/keepfs/keepfs/journal/class"
)

// maxGlobbed bounds how many folders the globs of one word may read. Tests lower it.
var maxGlobbed = 20_000

// folderReader reads folders for the globs of one word. Package expand gives up at the first error, so
// a folder that is locked or past the limit is taken for empty. A ** follows no symlink, and is spared
// the generated folders, which hold most of a project's files and no loss.
func (a *analysis) folderReader(recursive bool) func(string) ([]fs.DirEntry, error) {
	read := map[string][]fs.DirEntry{}
	return func(dir string) ([]fs.DirEntry, error) {
		key := strings.TrimRight(dir, `/\`)
		if entries, known := read[key]; known || len(read) >= maxGlobbed || a.stopped() || recursive && class.Generated(filepath.Base(dir)) {
			return entries, a.err
		}
		entries, err := os.ReadDir(a.today(dir))
		for i, entry := range entries {
			if recursive && entry.Type() == fs.ModeSymlink {
				entries[i] = unfollowed{entry}
			}
		}
		if err != nil && !errors.Is(err, fs.ErrPermission) {
			return nil, err
		}
		read[key] = entries
		return entries, nil
	}
}

type unfollowed struct{ fs.DirEntry }

func (unfollowed) Type() fs.FileMode { return 0 }

// splitPattern cuts a path before the first name that has a wildcard.
func splitPattern(path string) (dir, pattern string) {
	wild := strings.IndexAny(path, "*?")
	if wild < 0 {
		wild = max(strings.LastIndex(path, "["), 0)
	}
	start := strings.LastIndexAny(path[:wild], `/\`) + 1
	return path[:start], path[start:]
}

// patternWord returns a word for a path with wildcards, in which the folders before those are plain text.
func patternWord(path string) *syntax.Word {
	dir, pattern := splitPattern(path)
	word := &syntax.Word{}
	for piece := range strings.SplitSeq(filepath.ToSlash(dir), "[") {
		word.Parts = append(word.Parts, &syntax.SglQuoted{Value: piece}, &syntax.Lit{Value: "[[]"})
	}
	word.Parts[len(word.Parts)-1] = &syntax.Lit{Value: pattern}
	return word
}

// matching returns the files that an absolute path with Windows' wildcards stands for.
func (a *analysis) matching(path string) []string {
	config := &expand.Config{ReadDir2: a.folderReader(false), NoCaseGlob: true, DotGlob: true, NullGlob: true}
	matches, _ := expand.Fields(config, patternWord(path)) // a bad pattern matches nothing
	return matches
}

// matchable returns word, or other words for it if it is a glob that package expand would not match:
// one under Git Bash's /c/Users, or under a folder with a bracket in its name, as in "app/[id]"/*.
func (c call) matchable(config *expand.Config, word *syntax.Word) []*syntax.Word {
	read, isGlob := config.ReadDir2, false
	if read == nil || c.drive == nil && !strings.Contains(spelling(word.Parts), "*") {
		return []*syntax.Word{word}
	}
	config.ReadDir2 = func(string) ([]fs.DirEntry, error) { isGlob = true; return nil, nil }
	nullGlob := config.NullGlob
	config.NullGlob = false
	var patterns []string
	for pattern, err := range expand.FieldsSeq(config, word) {
		if err != nil || len(patterns) > maxGlobbed {
			isGlob = false // the caller will meet the same error or limit
			break
		}
		patterns = append(patterns, pattern)
	}
	config.ReadDir2, config.NullGlob = read, nullGlob
	isMissed := func(pattern string) bool {
		dir, _ := splitPattern(pattern)
		return c.native(pattern) != pattern || strings.Contains(dir, "[") && c.isDir(c.path(dir))
	}
	if !isGlob || !slices.ContainsFunc(patterns, isMissed) {
		return []*syntax.Word{word}
	}
	var words []*syntax.Word
	for _, pattern := range patterns {
		words = append(words, patternWord(c.native(pattern)))
	}
	return words
}

// fromZsh respells zsh's patterns as Bash's, and takes off the qualifiers that end a word, such as
// the D of *(D). To a Bash without extglob all of these are mistakes.
func fromZsh(word *syntax.Word, w *world) (_ *syntax.Word, qualifiers string) {
	parts := slices.Clone(word.Parts)
	for i, part := range parts {
		ends := i == len(parts)-1
		switch part := part.(type) {
		case *syntax.ExtGlob:
			isWildcard := part.Op == syntax.GlobZeroOrMore || part.Op == syntax.GlobZeroOrOne
			if ends && isWildcard && !w.options["extglob"] && !strings.Contains(part.Pattern.Value, "|") {
				parts[i], qualifiers = &syntax.Lit{Value: part.Op.String()[:1]}, part.Pattern.Value
			}
		case *syntax.Lit:
			inner, isGroup := strings.CutPrefix(strings.TrimSuffix(part.Value, ")"), "(")
			switch {
			case isGroup && ends && !strings.Contains(inner, "|"):
				parts, qualifiers = parts[:i], inner
			case isGroup:
				parts[i] = &syntax.ExtGlob{Op: syntax.GlobOne, Pattern: &syntax.Lit{Value: inner}}
			case len(parts) == 1 && w.options["extendedglob"] && strings.HasPrefix(part.Value, "^"):
				parts[i] = &syntax.ExtGlob{Op: syntax.GlobExcept, Pattern: &syntax.Lit{Value: part.Value[1:]}}
			}
		}
	}
	return &syntax.Word{Parts: parts}, qualifiers
}

// qualified returns those of names that may meet zsh's glob qualifiers. Only one for a type is followed.
func (c call) qualified(names []string, qualifiers string) []string {
	kind, negated := strings.CutPrefix(strings.Trim(qualifiers, "DN"), "^")
	wanted, isType := map[string]fs.FileMode{".": 0, "/": fs.ModeDir, "@": fs.ModeSymlink}[kind]
	return slices.DeleteFunc(names, func(name string) bool {
		info, err := os.Lstat(c.today(c.path(name)))
		return Known(name) && (err != nil || isType && (info.Mode().Type() == wanted) == negated)
	})
}
