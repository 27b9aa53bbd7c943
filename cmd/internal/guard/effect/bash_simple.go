package effect

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/keepfs/keepfs/cmd/internal/proc"
)

// input is a standard input that `read` can take a part of.
type input struct{ source output }

// descriptor returns the input with a number, or for "" the standard input.
func (sh shell) descriptor(number string) *input {
	if oneOf(number, "", "0") {
		return sh.stdin
	}
	return cmp.Or(sh.descriptors[number], &input{})
}

// start returns a call from w that has no words yet.
func (sh shell) start(w world) call {
	return call{analysis: sh.analysis, dir: w.dir, stdin: sh.stdin.source, upstream: sh.upstream, bypass: sh.bypass, parent: w.scope}
}

// aliasPrefix turns an alias's name into one that no variable has.
const aliasPrefix = "alias "

func (sh shell) simple(command *syntax.CallExpr, redirects []*syntax.Redirect, w world) []world {
	args := sh.fields(command.Args, &w)
	assigned := w
	c := sh.start(w).with(args)
	for _, assignment := range command.Assigns {
		sh.assign(assignment, &assigned, false)
		c.setenv(assignment.Name.Value + "=" + assigned.get(assignment.Name.Value).String())
	}
	sh = sh.redirect(redirects, c, printsNothing(args))
	if len(args) == 0 {
		return assigned.ending(yes)
	}
	c.stdin, c.upstream, sh.bypass = sh.stdin.source, sh.upstream, c.bypass
	if alias := w.variables[aliasPrefix+args[0]]; alias.Set { // whether the shell expands aliases is not known
		c.bash(alias.Str+` "$@"`, args[1:])
	}
	if f, ok := sh.functions[args[0]]; ok {
		return sh.invoke(f, args[1:], assigned)
	}
	for len(c.args) > 1 && oneOf(c.args[0], "command", "builtin") && !strings.HasPrefix(c.args[1], "-") {
		c.args = c.args[1:]
	}
	if worlds, ok := sh.builtin(c, assigned); ok {
		for i := range worlds { // as in `IFS= read`, the assignments end with the command
			for _, assignment := range command.Assigns {
				worlds[i].setVariable(assignment.Name.Value, w.get(assignment.Name.Value))
			}
		}
		return worlds
	}
	*sh.stdout = append(*sh.stdout, c.run())
	if oneOf(args[0], "mkdir", "echo", "printf") {
		return w.ending(yes)
	}
	return w.ending(maybe)
}

// printsNothing reports whether redirecting the command to a file only empties that.
func printsNothing(args []string) bool {
	return oneOf(first(args), "", ":", "true", "false", "break", "continue") ||
		len(args) <= 3 && oneOf(strings.TrimSpace(strings.Join(args, " ")), "echo", "echo -n", "printf", "cat /dev/null")
}

// inputs returns the words of a command that may name files which it reads.
func inputs(args []string) []string {
	switch first(args) {
	case "echo", "printf", "ls", "find", "tree", "du", "wc", "md5sum", "shasum", "sha256sum": // their output holds no file's content
		return nil
	case "git": // `git show HEAD:f > f` discards edits as checkout does
		_, name, _ := strings.Cut(last(args), ":")
		return append(slices.Clip(args[1:]), name)
	}
	return after(args, 1)
}

// inputsSince returns the inputs of the commands that were started after the first n effects.
func (a *analysis) inputsSince(n int) []string {
	var words []string
	for _, e := range a.effects[n:] {
		switch e.Kind {
		case Run:
			words = append(words, inputs(e.Command)...)
		case Read:
			words = append(words, e.Path)
		}
	}
	return words
}

// redirect records the files that c's redirections write, and returns the shell within them.
func (sh shell) redirect(redirects []*syntax.Redirect, c call, empties bool) shell {
	for _, redirect := range redirects {
		w := world{scope: c.parent}
		number := "0"
		if redirect.N != nil {
			number = redirect.N.Value
		}
		reads := func(source output) {
			if number == "0" {
				sh.stdin = &input{source: source}
			} else {
				sh.descriptors[number], sh.written["/dev/fd/"+number] = &input{source: source}, source
			}
		}
		if redirect.Op == syntax.Hdoc || redirect.Op == syntax.DashHdoc {
			reads(printed(sh.document(redirect, &w)))
			continue
		}
		if redirect.Op == syntax.WordHdoc {
			reads(printed(sh.literal(redirect.Word, &w) + "\n"))
			continue
		}
		name := first(sh.fields([]*syntax.Word{redirect.Word}, &w))
		c.parent = w.scope
		writer := c.with(append(slices.Clip(c.args), redirect.Op.String(), name))
		earlier, isFile := printed(""), true
		_, notNumber := strconv.Atoi(strings.TrimSuffix(name, "-"))
		switch {
		case redirect.Op == syntax.RdrIn:
			reads(c.content(name))
			sh.upstream = append(slices.Clip(sh.upstream), name)
			writer.emit(Read, c.path(name))
			continue
		case redirect.Op == syntax.DplIn:
			sh.stdin = sh.descriptor(name)
			continue
		case redirect.Op == syntax.DplOut && notNumber == nil:
			isFile = false
		case redirect.Op == syntax.AppOut, redirect.Op == syntax.AppAll, redirect.Op == syntax.RdrInOut:
			earlier = c.content(name)
			writer.write(Append, name)
		case empties, c.isAmong(name, inputs(c.args)), c.isAmong(name, sh.upstream): // as in `sort f > f`
			writer.write(Erase, name)
		default:
			writer.write(Overwrite, name)
		}
		if redirect.N == nil || redirect.N.Value == "1" {
			outputs := &[]output{earlier}
			sh.stdout = outputs
			if isFile && !strings.HasPrefix(name, "/dev/") {
				c.willHold(name, func() string { return c.joined(*outputs)() })
			}
		}
	}
	return sh
}

func (sh shell) document(redirect *syntax.Redirect, w *world) string {
	delimiter := redirect.Word.Lit()
	if quoted := delimiter == "" || strings.Contains(delimiter, `\`); quoted && redirect.Hdoc != nil {
		return redirect.Hdoc.Lit()
	}
	return sh.text(redirect.Hdoc, w, expand.Document)
}

func (sh shell) invoke(f *function, params []string, w world) []world {
	if f.running { // a recursive call does nothing that the outer one does not show
		return w.ending(maybe)
	}
	f.running, sh.inFunction, sh.locals = true, true, map[string]bool{}
	defer func() { f.running = false }()
	outer := w.scope
	w.edit().params = params
	inner := w.scope
	worlds := arrive(sh.statement(f.body, w), returning)
	for i := range worlds {
		if worlds[i].scope == inner {
			worlds[i].scope = outer
		} else {
			worlds[i].edit().params = outer.params
			for name := range sh.locals {
				worlds[i].setVariable(name, outer.get(name))
			}
		}
	}
	return worlds
}

// builtin follows the commands that change the shell itself.
func (sh shell) builtin(c call, w world) ([]world, bool) {
	name, args := c.args[0], c.args[1:]
	switch name {
	case "cd", "pushd", "popd":
		return sh.changeDir(name, last(parseLeadingOptions(args, "").operands), w), true
	case "eval":
		return sh.script(strings.Join(args, " "), unchanged(w)), true
	case "source", ".":
		return sh.source(c, w), true
	case "trap":
		later := w
		later.edit().opaque = true // it runs after assignments that have not been seen yet
		sh.script(first(parseLeadingOptions(args, "").operands), unchanged(later))
	case "exit", "return", "break", "continue":
		// Out of place, as in `cd typo || return` at the top, they only print an error.
		if name == "exit" || name == "return" && sh.inFunction || name != "return" && sh.inLoop {
			w.leaving = map[string]jump{"exit": exiting, "return": returning, "break": breaking, "continue": continuing}[name]
		}
		w.success = maybe
		if status, err := strconv.Atoi(first(args)); err == nil && name == "return" && sh.inFunction {
			w.success = truthOf(status == 0)
		}
		return unchanged(w), true
	case "true", ":", "false":
		return w.ending(truthOf(name != "false")), true
	case "test", "[":
		return w.ending(c.test(args)), true
	case "read":
		return sh.read(parseOptions(args, "-a -d -n -N -p -t -u"), w), true
	case "mapfile", "readarray":
		o := parseOptions(args, "-d -n -O -s -u -C -c")
		lines := sh.descriptor(o.value("-u")).source.lines()
		w.setVariable(cmp.Or(first(o.operands), "MAPFILE"), expand.Variable{Set: true, Kind: expand.Indexed, List: lines})
	case "getopts":
		if len(args) == 2 && !strings.HasPrefix(first(w.params), "-") && Known(first(w.params)) {
			w.set("OPTIND", "1")
			return w.ending(no), true
		}
		w.set(first(after(args, 1)), unknown)
		w.set("OPTIND", unknown)
	case "printf":
		if first(args) != "-v" {
			return nil, false
		}
		w.set(first(args[1:]), printf(after(args, 2)))
	case "unset":
		for _, variable := range args {
			w.setVariable(variable, expand.Variable{})
		}
	case "shift":
		n, err := strconv.Atoi(cmp.Or(first(args), "1"))
		if err != nil {
			w.edit().params = []string{unknown}
			break
		}
		sh.taken += min(n, len(w.params))
		w.edit().params = after(w.params, n)
	case "set":
		w.applySet(args)
	case "shopt":
		o := parseOptions(args, "")
		for _, option := range o.operands {
			w.setOption(option, o.has("-s"))
		}
	case "setopt":
		for _, option := range args {
			w.setOption(strings.NewReplacer("globdots", "dotglob").Replace(strings.ToLower(strings.ReplaceAll(option, "_", ""))), true)
		}
	case "alias":
		for _, definition := range args {
			if alias, text, ok := strings.Cut(definition, "="); ok {
				w.set(aliasPrefix+alias, text)
			}
		}
	default:
		if name == unknown {
			w.edit().opaque = true // eval "$(tool init)"
			break
		}
		return nil, false
	}
	return w.ending(maybe), true
}

func (w *world) applySet(args []string) {
	names := map[rune]string{'e': "errexit", 'u': "nounset", 'f': "noglob", 'a': "allexport"}
	for i := 0; i < len(args); i++ {
		arg := args[i]
		if arg == "--" {
			w.edit().params = args[i+1:]
			return
		}
		if strings.HasSuffix(arg, carriageReturn) { // no such option
			return
		}
		if strings.IndexAny(arg, "-+") != 0 {
			w.edit().params = args[i:]
			return
		}
		for _, letter := range arg[1:] {
			name := names[letter]
			if letter == 'o' || letter == 'O' {
				i++
				name = first(after(args, i))
			}
			w.setOption(name, arg[0] == '-')
		}
	}
}

// changeDir follows both outcomes of entering a folder that is not there now: `cd typo; rm -rf *`.
func (sh shell) changeDir(builtin, name string, w world) []world {
	entered := w
	switch {
	case builtin == "popd" && len(w.dirStack) == 0:
		return w.ending(no)
	case builtin == "popd":
		name, entered.edit().dirStack = last(w.dirStack), w.dirStack[:len(w.dirStack)-1]
	case builtin == "pushd":
		entered.edit().dirStack = append(slices.Clip(w.dirStack), w.dir)
	case name == "-":
		name = w.get("OLDPWD").String()
	case name == "":
		name = w.get("HOME").String()
	}
	entered.set("OLDPWD", w.dir)
	entered.dir = sh.start(w).entering(sh.absolute(w.dir, name))
	if !Known(entered.dir) || sh.isDir(proc.Physical(entered.dir)) || w.options["errexit"] && !sh.tested {
		return entered.ending(yes)
	}
	return append(entered.ending(yes), w.ending(no)...)
}

func (sh shell) read(o options, w world) []world {
	delimiter := "\n"
	if o.has("-d") {
		delimiter = (o.value("-d") + "\x00")[:1]
	}
	from := sh.descriptor(o.value("-u"))
	text := from.source.text()
	if text == "" {
		for _, name := range o.operands {
			w.set(name, unknown)
		}
		return w.ending(no)
	}
	line, rest, _ := strings.Cut(text, delimiter)
	if Known(line) || rest != "" {
		from.source = printed(rest)
		sh.taken++
	}
	if len(o.operands) == 0 {
		w.set("REPLY", line)
	}
	config := &expand.Config{Env: expand.ListEnviron("IFS=" + w.get("IFS").String())}
	if array := o.value("-a"); array != "" {
		w.setVariable(array, expand.Variable{Set: true, Kind: expand.Indexed, List: expand.ReadFields(config, line, -1, true)})
	}
	for i, name := range o.operands {
		if Known(line) {
			w.set(name, first(after(expand.ReadFields(config, line, len(o.operands), true), i)))
		} else {
			w.set(name, line)
		}
	}
	if !Known(line) {
		return w.ending(maybe)
	}
	return w.ending(yes)
}
