package guard

import (
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/keepfs/keepfs/cmd/internal/config"
	"github.com/keepfs/keepfs/cmd/internal/guard/effect"
	"github.com/keepfs/keepfs/cmd/internal/proc"
	"github.com/keepfs/keepfs/cmd/internal/text"
	"github.com/keepfs/keepfs/journal"
	"github.com/keepfs/keepfs/journal/class"
)

func (j *judge) denied(e effect.Effect) (objection, bool)   { return j.breaksRule(e, Block) }
func (j *judge) askedFor(e effect.Effect) (objection, bool) { return j.breaksRule(e, Ask) }

// breaksRule applies the rules that lead to decision: those in ruleDirs, and those above the path
// that is changed.
func (j *judge) breaksRule(e effect.Effect, decision Decision) (objection, bool) {
	for _, dir := range slices.Concat(j.ruleDirs, ancestors(e.Path)[1:]) {
		for _, rule := range j.rulesIn(dir) {
			if (rule.Action == "ask") != (decision == Ask) || !j.breaks(e, rule, dir) {
				continue
			}
			reason := fmt.Sprintf("%s falls under the rule for `%s` in %s", cite(e), rule.Command+rule.Path,
				j.name(filepath.Join(dir, config.ProjectFile)))
			if rule.Reason != "" {
				reason += ": " + strings.Join(strings.Fields(rule.Reason), " ")
			}
			return objection{decision: decision, reason: reason}, true
		}
	}
	return objection{}, false
}

func (j *judge) rulesIn(dir string) []config.Rule {
	rules, loaded := j.rules[dir]
	if !loaded && filepath.IsAbs(dir) {
		project, err := config.LoadProject(dir)
		if err != nil {
			j.warnings = append(j.warnings, text.Escape(err.Error())+".")
		}
		rules = project.Guard.Rules
		j.rules[dir] = rules
	}
	return rules
}

func (j *judge) breaks(e effect.Effect, rule config.Rule, dir string) bool {
	covers := func(path string) bool {
		if len(path) <= len(dir) || !within(path, dir) {
			return false
		}
		pattern, relative := fold(rule.Path), fold(proc.Relative(dir, path))
		return journal.Matches(pattern, relative) || journal.Matches(pattern, relative+"/") && proc.IsDir(path)
	}
	switch {
	case rule.Command != "":
		return e.Kind == effect.Run && startsLike(e.Command, rule.Command)
	case e.Kind.Writes(), e.Kind == effect.Replace:
		return covers(e.Path)
	case e.Kind != effect.Remove && e.Kind != effect.Move:
		return false
	case within(dir, e.Path):
		return j.holds(dir, covers)
	}
	return within(e.Path, dir) && (covers(e.Path) || j.holds(e.Path, covers))
}

// holds reports whether anything under root is covered.
func (j *judge) holds(root string, covers func(string) bool) bool {
	found := false
	var byName class.Tree
	// The walk reports no errors: what cannot be listed cannot be deleted.
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case covers(path), j.ctx.Err() != nil:
			found = j.ctx.Err() == nil
			return filepath.SkipAll
		case entry.IsDir() && (byName.Git(entry.Name()).Part != class.None || class.Generated(entry.Name())):
			return filepath.SkipDir
		}
		return nil
	})
	return found
}

// startsLike reports whether the first words of command match pattern, in which * is any text.
// A program matches by its bare name too.
func startsLike(command []string, pattern string) bool {
	pattern = strings.TrimSuffix(pattern, " *") + " "
	program, arguments, _ := strings.Cut(pattern, " ")
	rest := strings.Join(append(slices.Clone(command[1:]), ""), " ")
	return startsWith(command[0]+" "+rest, pattern) ||
		startsWith(effect.Program(command[0])+" "+rest, effect.Program(program)+" "+arguments) && !strings.HasSuffix(program, "/*")
}

func startsWith(line, pattern string) bool {
	pieces := strings.Split(pattern, "*")
	line, ok := strings.CutPrefix(line, pieces[0])
	for _, piece := range pieces[1:] {
		if ok {
			_, line, ok = strings.Cut(line, piece)
		}
	}
	return ok
}
