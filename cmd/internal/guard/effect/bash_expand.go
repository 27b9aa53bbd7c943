package effect

import (
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"
)

// wordCost is what a word counts for beyond its bytes, since millions of short ones are slow too.
const wordCost = 32

// environment lets package expand read and assign a world's variables.
type environment struct {
	*analysis
	world *world
	// longest bounds the values handed out, where a word could multiply them.
	longest int
}

func (e environment) Get(name string) expand.Variable {
	variable := e.world.get(name)
	size := len(variable.Str)
	for _, element := range variable.List {
		size += len(element) + wordCost
	}
	e.expanded += size
	if size > e.longest || e.err != nil || e.expanded > maxExpanded {
		return stringVariable(unknown)
	}
	return variable
}

func (e environment) Each(visit func(string, expand.Variable) bool) {
	for name, variable := range e.world.variables {
		if !visit(name, variable) {
			return
		}
	}
}

func (e environment) Set(name string, variable expand.Variable) error {
	e.world.setVariable(name, variable)
	return nil
}

// expansion runs one of package expand's functions on word, and reports whether that worked.
// The substitutions in word are followed either way.
func (sh shell) expansion(word *syntax.Word, w *world, apply func(*expand.Config) error) (ok bool) {
	env := environment{analysis: sh.analysis, world: w, longest: maxExpanded}
	var substitutions []syntax.Node
	replacements := 0
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CmdSubst, *syntax.ProcSubst:
			substitutions = append(substitutions, node)
			return false
		case *syntax.ParamExp:
			if node.Repl != nil {
				replacements++
				env.longest = 1 << 10
			}
		}
		return true
	})
	printed := map[syntax.Node]output{}
	for _, node := range substitutions {
		printed[node] = sh.substitute(node, *w)
	}
	if sh.stopped() || replacements > 2 || replacements > 0 && word.End().Offset()-word.Pos().Offset() > 1<<8 {
		return false
	}
	defer func() {
		// Package expand panics on some patterns and on zsh's constructs: those words are unknown.
		ok = recover() == nil && ok
	}()
	config := &expand.Config{
		Env: env, ExtGlob: true, NoUnset: w.options["nounset"], GlobStar: w.options["globstar"] || w.options["zsh"],
		DotGlob: w.options["dotglob"], NullGlob: w.options["nullglob"], NoCaseGlob: w.options["nocaseglob"],
		CmdSubst: func(out io.Writer, node *syntax.CmdSubst) error {
			_, err := io.WriteString(out, printed[node].text())
			return err
		},
		ProcSubst: func(node *syntax.ProcSubst) (string, error) {
			name := fmt.Sprint("/dev/fd/", unknown, node.Pos().Offset())
			w.edit().substitutions = extended(w.substitutions, name, printed[node])
			return name, nil
		},
	}
	if !w.options["noglob"] {
		isRecursive := func(part syntax.WordPart) bool { return strings.Contains(spelling([]syntax.WordPart{part}), "**") }
		config.ReadDir2 = sh.folderReader(config.GlobStar && slices.ContainsFunc(word.Parts, isRecursive))
	}
	return apply(config) == nil
}

// substitute follows $(…) or <(…) in a subshell.
func (sh shell) substitute(node syntax.Node, w world) output {
	var printed []output
	sh.stdout = &printed
	switch node := node.(type) {
	case *syntax.CmdSubst:
		if len(node.Stmts) == 1 && node.Stmts[0].Cmd == nil { // $(<file)
			return sh.redirect(node.Stmts[0].Redirs, sh.start(w), true).stdin.source
		}
		sh.list(node.Stmts, unchanged(w))
	case *syntax.ProcSubst:
		sh.list(node.Stmts, unchanged(w))
	}
	return sh.joined(printed)
}

// skim follows the substitutions in arithmetic, and forgets the variables that it may assign.
func (sh shell) skim(root syntax.Node, w *world) {
	syntax.Walk(root, func(node syntax.Node) bool {
		word, isWord := node.(*syntax.Word)
		if isWord && syntax.ValidName(word.Lit()) {
			w.set(word.Lit(), unknown)
		} else if isWord {
			sh.literal(word, w)
		}
		return !isWord
	})
}

// fields expands the words of a command.
func (sh shell) fields(words []*syntax.Word, w *world) []string {
	var all []string
	for _, word := range words {
		if plain := word.Lit(); plain != "" && !strings.ContainsAny(plain, `\~*?[{(^`) {
			all = append(all, plain)
		} else {
			all = append(all, sh.fieldsOf(word, w)...)
		}
	}
	return all
}

func (sh shell) fieldsOf(word *syntax.Word, w *world) (fields []string) {
	word, qualifiers := fromZsh(word, w)
	word, negated := forceGlob(word)
	if len(word.Parts) == 0 || !sh.expansion(word, w, func(config *expand.Config) error {
		config.DotGlob = config.DotGlob || strings.Contains(qualifiers, "D")
		for field, err := range expand.FieldsSeq(config, sh.start(*w).matchable(config, word)...) {
			sh.expanded += len(field) + wordCost
			if err != nil || sh.stopped() {
				return errors.Join(err, sh.err)
			}
			if !negated || config.DotGlob || !strings.HasPrefix(path.Base(field), ".") {
				fields = append(fields, field)
			}
		}
		if len(fields) > 1 && w.options["zsh"] { // which does not split a variable at its blanks
			if whole, err := expand.Literal(config, word); err == nil && exists(sh.start(*w).path(whole)) {
				fields = []string{whole}
			}
		}
		return nil
	}) {
		return []string{unknown}
	}
	if qualifiers != "" {
		return sh.start(*w).qualified(fields, qualifiers)
	}
	return fields
}

// forceGlob works around two gaps in package expand. It globs only words with *, ? or [, so each
// extended pattern gets one more choice, which matches nothing. And its !(…) matches hidden files,
// so the caller is told to drop those.
func forceGlob(word *syntax.Word) (_ *syntax.Word, negated bool) {
	parts := slices.Clone(word.Parts)
	for i, part := range parts {
		if glob, ok := part.(*syntax.ExtGlob); ok {
			choices := *glob.Pattern
			choices.Value += "|" + unknown + "?"
			parts[i] = &syntax.ExtGlob{OpPos: glob.OpPos, Op: glob.Op, Pattern: &choices}
			negated = negated || glob.Op == syntax.GlobExcept
		}
	}
	return &syntax.Word{Parts: parts}, negated
}

func (sh shell) literal(word *syntax.Word, w *world) string { return sh.text(word, w, expand.Literal) }

func (sh shell) text(word *syntax.Word, w *world, as func(*expand.Config, *syntax.Word) (string, error)) string {
	var value string
	if word != nil && !sh.expansion(word, w, func(config *expand.Config) (err error) {
		value, err = as(config, word)
		return err
	}) {
		return unknown
	}
	return value
}

func (sh shell) matches(subject string, word *syntax.Word, w *world) truth {
	glob := sh.text(word, w, expand.Pattern)
	if glob != "*" && !Known(subject+glob) {
		return maybe
	}
	return truthOf(wildcard(glob, false)(subject))
}

// declare follows export, local and their kin, whose words are all expanded before any is assigned.
func (sh shell) declare(clause *syntax.DeclClause, w world) world {
	before, variant, flags := w, clause.Variant.Value, ""
	for _, assignment := range clause.Args {
		if assignment.Name == nil { // an option, or a quoted NAME=value
			word := sh.literal(assignment.Value, &w)
			if name, value, ok := strings.Cut(word, "="); ok {
				w.set(name, value)
			} else if flags += word; !Known(word) {
				w.edit().opaque = true // export $(cat .env)
			}
			continue
		}
		name, own := assignment.Name.Value, before
		sh.assign(assignment, &own, variant == "export" || strings.Contains(flags, "x"))
		variable := own.get(name)
		variable.Exported = own.variables[name].Exported
		w.setVariable(name, variable)
		if sh.locals != nil && oneOf(variant, "local", "declare", "typeset") && !strings.Contains(flags, "g") {
			sh.locals[name] = true
		}
	}
	return w
}

func (sh shell) assign(assignment *syntax.Assign, w *world, export bool) {
	name := assignment.Name.Value
	variable := w.get(name)
	switch {
	case assignment.Naked:
	case assignment.Array != nil || assignment.Index != nil:
		var elements []string
		if assignment.Append || assignment.Index != nil { // which element it is matters little
			elements = slices.Clone(variable.List)
		}
		if assignment.Array == nil {
			elements = append(elements, sh.literal(assignment.Value, w))
		} else {
			for _, element := range assignment.Array.Elems {
				if element.Value != nil {
					elements = append(elements, sh.fields([]*syntax.Word{element.Value}, w)...)
				}
			}
		}
		variable = expand.Variable{Set: true, Kind: expand.Indexed, List: elements}
	case assignment.Append:
		variable = stringVariable(variable.String() + sh.literal(assignment.Value, w))
	default:
		variable = stringVariable(sh.literal(assignment.Value, w))
	}
	variable.Exported = export
	w.setVariable(name, variable)
}
