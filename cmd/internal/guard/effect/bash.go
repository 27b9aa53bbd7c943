package effect

import (
	"os"
	"runtime"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// maxWorlds bounds how many outcomes of conditions are followed side by side.
const maxWorlds = 16

// world is one state that the shell may be in. A condition that cannot be decided splits it in two.
type world struct {
	*scope
	success truth // of the last command
	leaving jump
}

// jump is a break, continue, return or exit that is under way.
type jump int

const (
	staying jump = iota
	continuing
	breaking
	returning
	exiting
)

// shell follows the statements of a Bash script. It is passed by value, so that a construct can
// redirect the statements within it.
type shell struct {
	*analysis
	functions map[string]*function
	// descriptors holds the inputs other than stdin, by number, and locals the running function's variables.
	descriptors map[string]*input
	locals      map[string]bool
	bypass      bool
	stdin       *input
	stdout      *[]output
	upstream    []string // see call
	// tested is set where a failure is a condition's answer, and does not end a `set -e` script.
	tested bool

	inFunction, inLoop bool
}

type function struct {
	body    *syntax.Stmt
	running bool
}

func (c call) newShell() shell {
	return shell{
		analysis:  c.analysis,
		functions: map[string]*function{}, descriptors: map[string]*input{},
		bypass: c.bypass, stdin: &input{source: c.stdin}, stdout: new([]output),
	}
}

// agentsShell follows a whole call. It returns whether that only reads, and where it may leave the shell.
func (c call) agentsShell(source string) (onlyReads bool, ends []string) {
	sh := c.newShell()
	statements, isBash := sh.parseAny(source)
	start := world{scope: c.childScope(nil)}
	// Agents use the user's shell. Only where that is Bash is a word sure to be read as Bash reads it.
	start.setOption("zsh", Program(os.Getenv("SHELL")) != "bash" && c.drive == nil)
	for _, w := range sh.list(statements, unchanged(start)) {
		ends = append(ends, w.dir)
	}
	return isBash && c.statementsOnlyRead(statements), ends
}

// bash follows source in a new shell that c starts.
func (c call) bash(source string, params []string) output {
	return c.bashIn(world{scope: c.childScope(params)}, source)
}

func (c call) bashIn(w world, source string) output {
	sh := c.newShell()
	sh.script(source, unchanged(w))
	return c.joined(*sh.stdout)
}

func (a *analysis) joined(outputs []output) output {
	return func() string {
		var all strings.Builder
		for _, out := range outputs {
			if !a.stopped() {
				text := out.text()
				a.expanded += len(text)
				all.WriteString(text)
			}
		}
		return all.String()
	}
}

func (sh shell) script(source string, worlds []world) []world {
	statements, _ := sh.parseAny(source)
	return sh.list(statements, worlds)
}

// parseAny reads source as Bash, or else as zsh. If both fail, the lines before the error still run.
func (a *analysis) parseAny(source string) (statements []*syntax.Stmt, isBash bool) {
	a.expanded += len(source)
	source = strings.ToValidUTF8(source, unknown) // the parser would stop at a comment in Latin-1
	statements, isBash = a.parse(source, syntax.LangBash)
	if !isBash && !a.stopped() {
		if asZsh, ok := a.parse(source, syntax.LangZsh); ok {
			statements = asZsh
		}
	}
	return statements, isBash
}

func (a *analysis) parse(source string, language syntax.LangVariant) (statements []*syntax.Stmt, ok bool) {
	failed := false
	for statement, err := range syntax.NewParser(syntax.Variant(language)).StmtsSeq(shallowReader{a, strings.NewReader(source)}) {
		failed = failed || err != nil
		if !failed {
			statements = append(statements, statement)
		}
	}
	return statements, !failed
}

// shallowReader fails once the parser that reads from it has recursed too far. The parser has no
// limit of its own, and a stack overflow would end the process and so let the command run.
type shallowReader struct {
	*analysis
	source *strings.Reader
}

func (r shallowReader) Read(buffer []byte) (int, error) {
	const maxFrames = 20 * maxDepth
	if runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		r.err = ErrTooDeep
		return 0, r.err
	}
	return r.source.Read(buffer)
}

func (sh shell) list(statements []*syntax.Stmt, worlds []world) []world {
	for _, statement := range statements {
		worlds = sh.each(worlds, func(w world) []world {
			if !w.options["errexit"] || sh.tested || !isSimple(statement) {
				defer sh.doubtMoves(sh.steps + 1)
			}
			return sh.statement(statement, w)
		})
	}
	return worlds
}

func isSimple(statement *syntax.Stmt) bool {
	_, simple := statement.Cmd.(*syntax.CallExpr)
	return simple
}

// each takes a step in every world that is not leaving, and merges the worlds that come out alike.
func (sh shell) each(worlds []world, step func(world) []world) []world {
	var merged []world
	start := len(*sh.stdout)
	for _, w := range worlds {
		next := []world{w}
		if w.leaving == staying && !sh.stopped() {
			next = sh.instead(start, func() []world { return step(w) })
		}
		for _, n := range next {
			i := slices.IndexFunc(merged, func(m world) bool { return m.leaving == n.leaving && (m.scope == n.scope || n.leaving == exiting) })
			switch {
			case i >= 0 && merged[i].success != n.success:
				merged[i].success = maybe
			case i < 0 && (len(merged) < maxWorlds || !slices.ContainsFunc(merged, func(m world) bool { return m.leaving == n.leaving })):
				merged = append(merged, n)
			}
		}
	}
	return merged
}

// instead takes a step that runs in place of those that have printed since start. If it is known
// what they print, its own output is dropped: `$(realpath x || pwd)/build` is one path, not two.
func (sh shell) instead(start int, step func() []world) []world {
	middle := len(*sh.stdout)
	worlds := step()
	if outputs := *sh.stdout; start < middle && middle < len(outputs) {
		one, other := sh.joined(slices.Clone(outputs[start:middle])), sh.joined(slices.Clone(outputs[middle:]))
		*sh.stdout = append(outputs[:start], func() string {
			text := one()
			if text == "" || !Known(text) {
				text += other()
			}
			return text
		})
	}
	return worlds
}

// branch follows then where the last command may have succeeded, and otherwise where it may have failed.
func (sh shell) branch(worlds []world, then, otherwise func(world) []world) []world {
	return sh.each(worlds, func(w world) []world {
		var next []world
		start := len(*sh.stdout)
		if w.success != no {
			next = then(world{scope: w.scope, success: yes})
		}
		if w.success != yes {
			next = append(next, sh.instead(start, func() []world { return otherwise(world{scope: w.scope, success: no}) })...)
		}
		return next
	})
}

func unchanged(w world) []world { return []world{w} }

func (w world) ending(success truth) []world { return []world{{scope: w.scope, success: success}} }

// arrive ends the jumps up to and including the given kind.
func arrive(worlds []world, kind jump) []world {
	for i := range worlds {
		if worlds[i].leaving <= kind {
			worlds[i].leaving = staying
		}
	}
	return worlds
}

func (sh shell) statement(statement *syntax.Stmt, w world) []world {
	if statement == nil || !sh.enter() {
		return unchanged(w)
	}
	defer sh.leave()
	sh.tested = sh.tested || statement.Negated
	if statement.Negated || statement.Background {
		defer sh.doubtMoves(sh.steps)
	}
	var worlds []world
	if simple, ok := statement.Cmd.(*syntax.CallExpr); ok {
		worlds = sh.simple(simple, statement.Redirs, w)
	} else {
		start := len(sh.effects)
		inner := sh.redirect(statement.Redirs, sh.start(w), statement.Cmd == nil)
		body := len(sh.effects)
		worlds = inner.compound(statement.Cmd, w)
		for i := start; i < body; i++ { // as in `{ echo title; cat f; } > f`
			if written := &sh.effects[i]; written.Kind == Overwrite && sh.start(w).isAmong(written.Path, sh.inputsSince(body)) {
				written.Kind = Erase
			}
		}
	}
	if statement.Background {
		return w.ending(yes)
	}
	for i := range worlds {
		if statement.Negated {
			worlds[i].success = -worlds[i].success
		}
	}
	return worlds
}

func (sh shell) compound(command syntax.Command, w world) []world {
	switch command := command.(type) {
	case *syntax.Block:
		return sh.list(command.Stmts, unchanged(w))
	case *syntax.Subshell:
		sh.list(command.Stmts, unchanged(w))
	case *syntax.BinaryCmd:
		return sh.chain(command, w)
	case *syntax.IfClause:
		return sh.conditional(command, w)
	case *syntax.WhileClause:
		return sh.while(command, w)
	case *syntax.ForClause:
		return sh.loop(command, w)
	case *syntax.CaseClause:
		return sh.cases(command, w)
	case *syntax.FuncDecl:
		if command.Name != nil {
			sh.functions[command.Name.Value] = &function{body: command.Body}
		}
	case *syntax.DeclClause:
		return sh.declare(command, w).ending(yes)
	case *syntax.TimeClause:
		return sh.statement(command.Stmt, w)
	case *syntax.CoprocClause:
		sh.statement(command.Stmt, w)
	case *syntax.TestClause:
		return w.ending(sh.condition(command.X, &w))
	case *syntax.ArithmCmd, *syntax.LetClause:
		sh.skim(command, &w)
	}
	return w.ending(maybe)
}

// chain follows a && b || c, or a pipeline. It flattens the tree, since length is not nesting.
func (sh shell) chain(command *syntax.BinaryCmd, w world) []world {
	isPipe := func(link *syntax.BinaryCmd) bool { return link.Op == syntax.Pipe || link.Op == syntax.PipeAll }
	links := []*syntax.BinaryCmd{command}
	for {
		left := links[len(links)-1].X
		link, ok := left.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(link) != isPipe(command) || left.Negated || len(left.Redirs) > 0 {
			break
		}
		links = append(links, link)
	}
	slices.Reverse(links)
	firstStep, firstOutput := sh.steps, len(*sh.stdout)
	if isPipe(command) {
		defer sh.doubtMoves(firstStep)
		stage, previous := sh, links[0].X
		stage.upstream = slices.Clip(sh.upstream)
		for _, link := range links {
			var printed []output
			stage.stdout = &printed
			start := len(sh.effects)
			stage.statement(previous, w)
			stage.upstream = append(stage.upstream, sh.inputsSince(start)...)
			stage.stdin, previous = &input{source: sh.joined(printed)}, link.Y
		}
		stage.stdout = sh.stdout
		stage.statement(previous, w)
		return w.ending(maybe)
	}
	part := sh
	part.tested = true
	worlds := part.statement(links[0].X, w)
	for _, link := range links {
		part.tested = sh.tested || link != command
		right := func(w world) []world { return part.statement(link.Y, w) }
		if link.Op == syntax.AndStmt {
			worlds = sh.branch(worlds, right, unchanged)
		} else {
			sh.doubtMoves(firstStep)
			worlds = sh.instead(firstOutput, func() []world { return sh.branch(worlds, unchanged, right) })
			sh.doubtMoves(firstStep)
		}
	}
	return worlds
}

func (sh shell) ask(condition []*syntax.Stmt, worlds []world) []world {
	sh.tested = true
	return sh.list(condition, worlds)
}

func (sh shell) conditional(clause *syntax.IfClause, w world) []world {
	then := func(w world) []world { return sh.list(clause.Then, unchanged(w)) }
	if len(clause.Cond) == 0 {
		return then(w)
	}
	return sh.branch(sh.ask(clause.Cond, unchanged(w)), then, func(w world) []world {
		if clause.Else == nil {
			return w.ending(yes)
		}
		return sh.conditional(clause.Else, w)
	})
}

// while makes one pass, and more for as long as the loop uses up input or parameters.
func (sh shell) while(clause *syntax.WhileClause, w world) []world {
	sh.inLoop = true
	body := func(w world) []world { return arrive(sh.list(clause.Do, unchanged(w)), continuing) }
	end := func(w world) []world { return []world{{scope: w.scope, leaving: breaking}} }
	if clause.Until {
		body, end = end, body
	}
	worlds := unchanged(w)
	for {
		taken := sh.taken
		worlds = sh.branch(sh.ask(clause.Cond, worlds), body, end)
		if sh.taken == taken || sh.steps > sh.lastStep {
			return arrive(worlds, breaking)
		}
	}
}

func (sh shell) loop(clause *syntax.ForClause, w world) []world {
	sh.inLoop = true
	name, items := "_", []string{unknown}
	if iteration, ok := clause.Loop.(*syntax.WordIter); ok {
		name, items = iteration.Name.Value, w.params
		if iteration.InPos.IsValid() {
			items = sh.fields(iteration.Items, &w)
		}
	} else {
		sh.skim(clause.Loop, &w)
	}
	worlds := unchanged(w)
	for _, item := range items {
		worlds = arrive(sh.each(worlds, func(w world) []world {
			w.set(name, item)
			return sh.list(clause.Do, unchanged(w))
		}), continuing)
		if sh.steps > sh.lastStep {
			break
		}
	}
	return arrive(worlds, breaking)
}

func (sh shell) cases(clause *syntax.CaseClause, w world) []world {
	subject := sh.literal(clause.Word, &w)
	var worlds []world
	start := len(*sh.stdout)
	for _, item := range clause.Items {
		match := no
		for _, word := range item.Patterns {
			match = max(match, sh.matches(subject, word, &w))
		}
		if match != no {
			worlds = append(worlds, sh.instead(start, func() []world { return sh.list(item.Stmts, unchanged(w)) })...)
		}
		if match == yes && item.Op == syntax.Break {
			return worlds
		} else if match == yes {
			subject = unknown // falls through
		}
	}
	return append(worlds, w)
}
